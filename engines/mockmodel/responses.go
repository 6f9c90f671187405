package mockmodel

import "net/http"

func (s *Server) serveResponses(*http.ServeMux) {}
