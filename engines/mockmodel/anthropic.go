package mockmodel

import "net/http"

func (s *Server) serveAnthropic(*http.ServeMux) {}
