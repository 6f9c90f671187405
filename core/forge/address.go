package forge

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// Kind is a make of forge.
type Kind string

// The forges.
const (
	GitHub Kind = "GitHub"
	Gitea  Kind = "Gitea"
)

// Address is where a repository is.
type Address struct {
	Kind Kind
	// API is the root of GitHub's API or of Gitea's site, with no slash at its end.
	API         string
	Owner, Name string
}

func (a Address) String() string { return a.API + "/" + a.Owner + "/" + a.Name }

// Locate finds the forge of a remote's URL. Only the environment can make a host
// other than github.com a GitHub, so no remote can draw GitHub's token to itself.
func Locate(remote string, getenv func(string) string) (Address, error) {
	u, err := parseRemote(remote)
	if err != nil {
		return Address{}, err
	}
	path := strings.Split(strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git"), "/")
	if len(path) < 2 {
		return Address{}, fmt.Errorf("the remote's URL names no OWNER/REPOSITORY on %s", u.Host)
	}
	at := Address{Owner: path[len(path)-2], Name: path[len(path)-1]}
	host := strings.ToLower(u.Hostname())
	site := &url.URL{Scheme: "https", Host: host}
	if u.Scheme == "http" || u.Scheme == "https" {
		site = &url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.Join(path[:len(path)-2], "/")}
	}
	named := func(variable string) bool { return hostOf(getenv(variable)) == host }
	// Gitea's runners set GitHub's variables too.
	onEnterpriseRunner := named("GITHUB_SERVER_URL") && getenv("GITEA_TOKEN") == ""
	switch {
	case host == "github.com" || host == "ssh.github.com" || host == "www.github.com":
		at.Kind, at.API = GitHub, "https://api.github.com"
	case named("GITEA_SERVER_URL"):
		at.Kind, at.API = Gitea, strings.TrimSuffix(getenv("GITEA_SERVER_URL"), "/")
	case site.Scheme == "http" && !isLoopback(host):
		return at, fmt.Errorf("a token would go to %s unencrypted: use https, or set GITEA_SERVER_URL=%s", host, site)
	case (named("GH_HOST") || onEnterpriseRunner) && strings.HasSuffix(host, ".ghe.com"):
		at.Kind, at.API = GitHub, "https://api."+host
	case named("GH_HOST") || onEnterpriseRunner:
		at.Kind, at.API = GitHub, site.String()+"/api/v3"
	case getenv("GITEA_SERVER_URL") != "":
		return at, fmt.Errorf("the remote is on %s, and GITEA_SERVER_URL names another host: correct one of them", host)
	case getenv("GITEA_TOKEN") != "":
		at.Kind, at.API = Gitea, site.String()
	default:
		return at, fmt.Errorf("the remote is on %s: set GITEA_TOKEN if that is a Gitea, or GH_HOST=%[1]s if it is a GitHub",
			host)
	}
	return at, nil
}

// parseRemote never repeats the URL in an error, since it may hold a password.
func parseRemote(remote string) (*url.URL, error) {
	host, path, found := strings.Cut(remote, ":")
	likeSCP := found && !strings.HasPrefix(path, "//") && !strings.ContainsAny(host, `/\`) && len(host) > 1
	if likeSCP {
		remote = "ssh://" + host + "/" + path
	}
	u, err := url.Parse(remote)
	if err != nil || u.Hostname() == "" {
		return nil, errors.New("the remote is on no forge: a pull request needs one on GitHub or Gitea")
	}
	return u, nil
}

// hostOf takes a URL, or a host with or without its port.
func hostOf(place string) string {
	if !strings.Contains(place, "://") {
		place = "//" + place
	}
	u, err := url.Parse(place)
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Hostname())
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && ip.IsLoopback())
}
