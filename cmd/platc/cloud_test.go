package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/rogpeppe/go-internal/testscript"
)

// cloudLogins are the stand-in's users, by PULUMI_ACCESS_TOKEN, with their default organizations. Without one,
// the CLI takes the user's own. Each sees that, and acme and labs. The reader may not write.
var cloudLogins = map[string]string{"first": "", "second": "labs", "reader": "acme"}

// cloud answers what Pulumi's CLI asks of Pulumi Cloud. It has none of the optional capabilities.
type cloud struct {
	mu     sync.Mutex
	stacks map[string]*cloudStack // by ORGANIZATION/PROJECT/STACK
	writes []string
}

type cloudStack struct {
	state apitype.UntypedDeployment
	tags  map[apitype.StackTagName]string
	// secrets are by ciphertext, so that only this stack opens them.
	secrets map[string][]byte
	updates []apitype.UpdateInfo
	running bool
}

// clouds has the stand-in of each script.
var clouds sync.Map

func startCloud(ts *testscript.TestScript) (env []string) {
	c := &cloud{stacks: map[string]*cloudStack{}}
	server := httptest.NewServer(c)
	ts.Defer(server.Close)
	clouds.Store(ts, c)
	return []string{"STATE_URL=" + server.URL, "PULUMI_API=" + server.URL, "PULUMI_ACCESS_TOKEN=first"}
}

// scriptCloud is the script command that looks into the stand-in, and does what is done in the console:
//
//	cloud stacks                       prints the full name of each stack
//	cloud writes                       prints the requests that were to change something, since it last did
//	cloud transfer STACK ORGANIZATION  moves a stack, and leaves its state as it is
//	cloud untag STACK                  removes its tags
func scriptCloud(ts *testscript.TestScript, args []string) {
	started, ok := clouds.Load(ts)
	c, _ := started.(*cloud)
	if !ok {
		ts.Fatalf("`service cloud` comes first")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var lines []string
	switch {
	case args[0] == "stacks":
		lines = slices.Sorted(maps.Keys(c.stacks))
	case args[0] == "writes":
		lines, c.writes = c.writes, nil
	case args[0] == "transfer" && len(args) == 3 && c.stacks[args[1]] != nil:
		_, rest, _ := strings.Cut(args[1], "/")
		c.stacks[args[2]+"/"+rest] = c.stacks[args[1]]
		delete(c.stacks, args[1])
	case args[0] == "untag" && len(args) == 2 && c.stacks[args[1]] != nil:
		c.stacks[args[1]].tags = nil
	default:
		ts.Fatalf("cloud cannot %q", args)
	}
	_, err := io.WriteString(ts.Stdout(), strings.Join(lines, "\n"))
	ts.Check(err)
}

// cloudRequest has the fields of every request's body but that of tags.
type cloudRequest struct {
	apitype.UntypedDeployment
	StackName             string
	State                 *apitype.UntypedDeployment
	Tags                  map[apitype.StackTagName]string
	Plaintext, Ciphertext []byte
	Ciphertexts           [][]byte
	Status                apitype.UpdateResult
}

func (c *cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.answer(r)
	if failure, ok := answer.(apitype.ErrorResponse); ok {
		w.WriteHeader(failure.Code)
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func cloudFailure(code int, message string) apitype.ErrorResponse {
	return apitype.ErrorResponse{Code: code, Message: cmp.Or(message, http.StatusText(code))}
}

// answer gives the body of the response.
func (c *cloud) answer(r *http.Request) any {
	_, login, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	preferred, known := cloudLogins[login]
	if !known {
		return cloudFailure(http.StatusUnauthorized, "")
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead && !strings.Contains(r.URL.Path, "decrypt") {
		if c.writes = append(c.writes, r.Method+" "+r.URL.Path); login == "reader" {
			return cloudFailure(http.StatusForbidden, "")
		}
	}
	sees := func(name string) bool {
		organization, _, _ := strings.Cut(name, "/")
		return slices.Contains([]string{login, "acme", "labs"}, organization)
	}
	switch r.URL.Path {
	case "/api/user":
		return map[string]string{"githubLogin": login}
	case "/api/user/organizations/default":
		return apitype.GetDefaultOrganizationResponse{GitHubLogin: preferred}
	case "/api/user/stacks":
		var list apitype.ListStacksResponse
		for name := range c.stacks {
			if parts := strings.Split(name, "/"); sees(name) && cmp.Or(r.URL.Query().Get("organization"), parts[0]) == parts[0] {
				list.Stacks = append(list.Stacks, apitype.StackSummary{OrgName: parts[0], ProjectName: parts[1], StackName: parts[2]})
			}
		}
		return list
	}
	asked, body, err := readCloudRequest(r)
	if err != nil {
		return cloudFailure(http.StatusBadRequest, err.Error())
	}
	rest, _ := strings.CutPrefix(r.URL.Path, "/api/stacks/")
	parts := strings.SplitN(rest, "/", 4)
	name := path.Join(parts[:min(3, len(parts))]...)
	switch {
	case sees(name) && len(parts) == 2 && r.Method == http.MethodPost:
		return c.create(name+"/"+asked.StackName, asked)
	case !sees(name) || c.stacks[name] == nil:
		return cloudFailure(http.StatusNotFound, "")
	case len(parts) == 3 && r.Method == http.MethodDelete:
		delete(c.stacks, name)
		return nil
	case len(parts) == 3:
		return apitype.Stack{OrgName: parts[0], ProjectName: parts[1], StackName: tokens.QName(parts[2]), Tags: c.stacks[name].tags, ActiveUpdate: "id"}
	}
	return c.stacks[name].answer(r.Method+" "+parts[3], login, asked, body)
}

func readCloudRequest(r *http.Request) (asked cloudRequest, body []byte, err error) {
	var reader io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		if reader, err = gzip.NewReader(reader); err != nil {
			return asked, nil, err
		}
	}
	if body, err = io.ReadAll(reader); err == nil && len(bytes.TrimSpace(body)) > 0 {
		err = json.Unmarshal(body, &asked)
	}
	return asked, body, err
}

func (c *cloud) create(name string, asked cloudRequest) any {
	if c.stacks[name] != nil {
		return cloudFailure(http.StatusConflict, "the stack already exists")
	}
	empty := &apitype.UntypedDeployment{Version: 3, Deployment: json.RawMessage("{}")}
	c.stacks[name] = &cloudStack{state: *cmp.Or(asked.State, empty), tags: asked.Tags, secrets: map[string][]byte{}}
	return apitype.CreateStackResponse{}
}

func (s *cloudStack) answer(route, login string, asked cloudRequest, body []byte) any {
	switch route {
	case "GET export":
		return s.state
	case "POST import":
		s.state = asked.UntypedDeployment
		return apitype.ImportStackResponse{UpdateID: "id"}
	case "GET update/id":
		return map[string]string{"status": "succeeded"}
	case "PATCH tags":
		s.tags = nil
		if err := json.Unmarshal(body, &s.tags); err != nil {
			return cloudFailure(http.StatusBadRequest, err.Error())
		}
	case "POST encrypt":
		ciphertext := rand.Text()
		s.secrets[ciphertext] = asked.Plaintext
		return apitype.EncryptValueResponse{Ciphertext: []byte(ciphertext)}
	case "POST decrypt", "POST batch-decrypt":
		return s.decrypt(asked)
	case "POST update":
		return apitype.UpdateProgramResponse{UpdateID: "id"}
	case "POST update/id":
		if s.running {
			return cloudFailure(http.StatusConflict, "another update is in progress")
		}
		s.running, s.tags = true, asked.Tags
		return apitype.StartUpdateResponse{Version: len(s.updates) + 1, Token: login}
	case "POST update/id/renew_lease":
		return apitype.RenewUpdateLeaseResponse{Token: login}
	case "PATCH update/id/checkpoint":
		s.state = asked.UntypedDeployment
	case "POST update/id/complete":
		s.updates = slices.Insert(s.updates, 0, apitype.UpdateInfo{Kind: apitype.UpdateUpdate, Result: asked.Status, Version: len(s.updates) + 1})
		s.running = false
	case "POST update/id/cancel":
		s.running = false
	case "GET updates":
		return apitype.GetHistoryResponse{Updates: s.updates}
	case "POST update/id/events/batch":
	default:
		return cloudFailure(http.StatusNotFound, "")
	}
	return nil
}

func (s *cloudStack) decrypt(asked cloudRequest) any {
	if asked.Ciphertext != nil {
		asked.Ciphertexts = [][]byte{asked.Ciphertext}
	}
	opened := map[string][]byte{}
	for _, ciphertext := range asked.Ciphertexts {
		plaintext, ok := s.secrets[string(ciphertext)]
		if !ok {
			return cloudFailure(http.StatusBadRequest, fmt.Sprintf("%s is no ciphertext of this stack", ciphertext))
		}
		if asked.Ciphertext != nil {
			return apitype.DecryptValueResponse{Plaintext: plaintext}
		}
		opened[base64.StdEncoding.EncodeToString(ciphertext)] = plaintext
	}
	return apitype.BatchDecryptResponse{Plaintexts: opened}
}
