//go:build forge

package e2e

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"dojo/internal/testbed"
)

// forgeHost is a name that httptest's certificate is good for. It is never looked up: gh's proxy is on loopback, and
// leads to the mock alone.
const forgeHost = "example.com"

// TestForge runs the real gh against a mock of GitHub Enterprise. The forge's state is files, which scripts read and
// edit: $FORGE/<owner>/<repo>.git, and beside it <repo>/pull/<n>/<field> and <repo>/issues/<n>/<field>.
func TestForge(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("gh"); err != nil {
		t.Fatal("gh is not installed; .ci/forge installs it")
	}
	words := commands()
	words["host"] = command("host repo [repo...]", (*story).host)
	testscript.Run(t, testscript.Params{Dir: "testdata/forge", Setup: setupForge, Cmds: words, RequireUniqueNames: true})
}

// host makes the products branch-only, and gives each an origin on the forge.
func (s *story) host(repos []string) {
	for _, repo := range repos {
		s.Set(testbed.Config, fmt.Sprintf("projects.shop.repos.%d.integration_strategy", slices.Index(s.Repos, repo)), "branch-only")
		s.Git(".", "clone", "-q", "--bare", repo, "forge/acme/"+repo+".git")
		s.Git(repo, "config", "url."+s.Path("forge")+"/.insteadOf", "https://"+forgeHost+"/")
		s.Git(repo, "remote", "add", "-f", "origin", "https://"+forgeHost+"/acme/"+repo+".git")
		s.Git(repo, "branch", "-u", "origin/main")
	}
}

func setupForge(env *testscript.Env) error {
	if err := setup(env); err != nil {
		return err
	}
	s := env.Values[storyKey{}].(*story)
	api := httptest.NewTLSServer(forge{s.Path("forge")})
	proxy := httptest.NewServer(tunnel{api.Listener.Addr().String(), forge{s.Path("forge")}})
	env.Defer(api.Close)
	env.Defer(proxy.Close)
	s.Write("forge/certificate.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw})))
	variables := []string{
		"FORGE=" + s.Path("forge"), "HTTPS_PROXY=" + proxy.URL, "HTTP_PROXY=" + proxy.URL, "SSL_CERT_FILE=" + s.Path("forge/certificate.pem"),
		"GH_HOST=" + forgeHost, "GH_ENTERPRISE_TOKEN=dummy", "DO_NOT_TRACK=1",
	}
	s.Env, env.Vars = append(s.Env, variables...), append(env.Vars, variables...)
	return nil
}

// tunnel is a proxy that connects to the mock only. It notes any other host in the forge's file "strays".
type tunnel struct {
	to    string
	forge forge
}

func (t tunnel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect || r.Host != forgeHost+":443" {
		t.forge.write("strays", t.forge.read("strays")+r.Host+"\n")
		http.Error(w, "no such host", http.StatusBadGateway)
		return
	}
	server, err := net.Dial("tcp", t.to)
	if err != nil {
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(server, client)
}

type forge struct{ dir string }

type object = map[string]any

// call is the body of a GraphQL or a REST request.
type call struct {
	Query, Body string
	Variables   struct {
		Owner, Repo, Name, HeadBranch, HeadRefName string
		States                                     []string
		Number                                     int
		Input                                      struct {
			RepositoryID, Title, Body, BaseRefName, HeadRefName string
			Draft                                               bool
		}
	}
}

func (f forge) read(file string) string {
	data, _ := os.ReadFile(filepath.Join(f.dir, file))
	return string(data)
}

func (f forge) write(file, text string) {
	_ = os.MkdirAll(filepath.Dir(filepath.Join(f.dir, file)), 0o755)
	_ = os.WriteFile(filepath.Join(f.dir, file), []byte(text), 0o644)
}

// ServeHTTP answers what gh asks for dojo. The file "fault" makes it fail: "down" at once, and "drop" after it has
// made a pull request. The file "writes" has a line for each change.
func (f forge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var c call
	_ = json.NewDecoder(r.Body).Decode(&c)
	v, fault := c.Variables, strings.TrimSpace(f.read("fault"))
	repo := v.Owner + "/" + v.Repo + v.Name
	var data object
	switch {
	case fault == "down":
	case r.Method == http.MethodPatch:
		request := strings.Replace(strings.TrimPrefix(r.URL.Path, "/api/v3/repos/"), "/pulls/", "/pull/", 1)
		f.write(request+"/body", c.Body)
		f.write("writes", f.read("writes")+"edit "+request+"\n")
		data = object{}
	case strings.Contains(c.Query, "createPullRequest"):
		if url := f.create(c); fault != "drop" {
			data = object{"createPullRequest": object{"pullRequest": object{"id": url, "url": url}}}
		}
	case strings.Contains(c.Query, "pullRequests("):
		nodes := f.requests(repo, v.HeadBranch+v.HeadRefName)
		nodes = slices.DeleteFunc(nodes, func(node object) bool { return len(v.States) == 1 && node["state"] != v.States[0] })
		data = object{"repository": object{"pullRequests": object{"nodes": nodes}}}
	case strings.Contains(c.Query, "issueOrPullRequest"):
		issue := fmt.Sprintf("%s/issues/%d", repo, v.Number)
		if title := f.read(issue + "/title"); title != "" {
			data = object{"repository": object{"hasIssuesEnabled": true, "issue": object{
				"__typename": "Issue", "title": strings.TrimSpace(title), "body": f.read(issue + "/body"), "url": "https://" + forgeHost + "/" + issue,
			}}}
		}
	case strings.Contains(c.Query, "RepositoryInfo"):
		data = object{"repository": object{"id": repo, "name": v.Name, "owner": object{"login": v.Owner}, "defaultBranchRef": object{"name": "main"}}}
	default:
		data = object{}
	}
	w.Header().Set("Content-Type", "application/json")
	if data == nil {
		w.WriteHeader(http.StatusInternalServerError)
	}
	_ = json.NewEncoder(w).Encode(object{"data": data})
}

func (f forge) create(c call) (url string) {
	in := c.Variables.Input
	earlier, _ := os.ReadDir(filepath.Join(f.dir, in.RepositoryID, "pull"))
	request := path.Join(in.RepositoryID, "pull", strconv.Itoa(len(earlier)+1))
	for field, value := range map[string]string{
		"title": in.Title, "body": in.Body, "base": in.BaseRefName, "head": in.HeadRefName, "state": "OPEN", "draft": strconv.FormatBool(in.Draft),
	} {
		f.write(request+"/"+field, value)
	}
	f.write("writes", f.read("writes")+"create "+request+"\n")
	return "https://" + forgeHost + "/" + request
}

// requests lists those from a branch, newest first. One that is no longer open keeps its commit in the field "tip".
func (f forge) requests(repo, branch string) []object {
	nodes := []object{}
	entries, _ := os.ReadDir(filepath.Join(f.dir, repo, "pull"))
	for _, entry := range slices.Backward(entries) {
		request := path.Join(repo, "pull", entry.Name())
		field := func(name string) string { return strings.TrimSpace(f.read(request + "/" + name)) }
		owner, head, fromFork := strings.Cut(field("head"), ":")
		if !fromFork {
			owner, head = path.Dir(repo), owner
		}
		tip := field("tip")
		if tip == "" {
			tip = strings.TrimSpace(f.read(path.Join(owner, path.Base(repo)+".git", "refs/heads", head)))
		}
		if head == branch {
			nodes = append(nodes, object{
				"url": "https://" + forgeHost + "/" + request, "state": field("state"), "body": f.read(request + "/body"),
				"baseRefName": field("base"), "headRefName": head, "headRefOid": tip,
				"isCrossRepository": fromFork, "headRepositoryOwner": object{"login": owner},
			})
		}
	}
	return nodes
}
