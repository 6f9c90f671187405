package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"os"
	"strings"
	"syscall"
	"time"
)

// slackMessage is the part of Slack's format that its imitators also read.
type slackMessage struct {
	Text        string `json:"text"`
	Parse       string `json:"parse"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

// webhook posts to the URL that an environment variable holds.
func webhook(variable string) deliver {
	client := &http.Client{
		// On a fresh connection the transport never sends a request again by itself.
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return func(ctx context.Context, notice Notice, handedOver func()) error {
		address := strings.TrimSpace(os.Getenv(variable))
		if address == "" {
			return fmt.Errorf("%s is not set; export it with the webhook's URL", variable)
		}
		body, err := json.Marshal(slackMessage{Text: chatText(notice), Parse: "none"})
		if err != nil {
			return err
		}
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(info httptrace.WroteRequestInfo) {
			if info.Err == nil {
				handedOver()
			}
		}})
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil || request.URL.Scheme != "https" && request.URL.Scheme != "http" {
			return fmt.Errorf("%s does not hold a URL that starts with https://", variable)
		}
		request.Header.Set("Content-Type", "application/json")
		response, err := client.Do(request)
		if err != nil {
			return fmt.Errorf("%s; check the URL in %s", cause(err), variable)
		}
		_ = response.Body.Close() // Only the status matters, and a body may quote the URL.
		if response.StatusCode == http.StatusTooManyRequests {
			return busyError{retryAfter(response.Header.Get("Retry-After"), time.Now())}
		}
		if code := response.StatusCode; code >= http.StatusMultipleChoices {
			return fmt.Errorf("the server answered %d %s; check the URL in %s", code, http.StatusText(code), variable)
		}
		return nil
	}
}

// cause names a failure in fixed words, because the library's own quote the URL or its host.
func cause(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host was not found"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the server's certificate is not trusted"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "the server did not answer in time"
	}
	return "the request failed"
}

// chatText puts the text in a code block, where no chat service reads markup.
// Some still find mentions and links there, so a zero-width space breaks those,
// and any backticks that would end the block.
func chatText(notice Notice) string {
	const gap = "\u200b"
	inert := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;",
		"@", "@"+gap, "`", "`"+gap, "://", ":"+gap+"//", "](", "]"+gap+"(", "www.", "www"+gap+".")
	text := inert.Replace(notice.title())
	if notice.Text != "" {
		text += "\n```\n" + inert.Replace(notice.Text) + "\n```"
	}
	// The commands are goal's own, and must survive being copied.
	return text + "\nNext: " + strings.ReplaceAll(inert.Replace(notice.Next), "`"+gap, "`")
}
