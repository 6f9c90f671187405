package forgetest

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
)

// Interceptor may answer a request itself, pass it to the forge, or do both.
type Interceptor func(w http.ResponseWriter, r *http.Request, forge http.Handler)

// Front is one test's own door to a shared forge, where it can count requests and stage faults.
type Front struct {
	URL      string
	Requests atomic.Int64

	interceptor atomic.Pointer[Interceptor]
}

// Handler passes requests on to the forge.
func (f *Forge) Handler() http.Handler {
	target, _ := url.Parse(f.URL) // It was put together here.
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	return proxy
}

// NewFront serves a forge until the test ends.
func NewFront(t testing.TB, forge http.Handler) *Front {
	front := &Front{}
	front.Intercept(nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		front.Requests.Add(1)
		(*front.interceptor.Load())(w, r, forge)
	}))
	t.Cleanup(server.Close)
	front.URL = server.URL
	return front
}

// Intercept gives every later request to a function. With nil they pass again.
func (f *Front) Intercept(interceptor Interceptor) {
	if interceptor == nil {
		interceptor = func(w http.ResponseWriter, r *http.Request, forge http.Handler) { forge.ServeHTTP(w, r) }
	}
	f.interceptor.Store(&interceptor)
}
