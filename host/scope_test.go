package host_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/admin"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/sdk"
)

const perProject, perUser = `scope = "project"`, `scope = "user"`

func folder(t *testing.T, name string) string {
	dir := filepath.Join(expect.Value(filepath.EvalSymlinks(t.TempDir()))(t), name)
	expect.OK(t, os.Mkdir(dir, 0o700))
	return dir
}

// fork returns the rig as another caller has it.
func (r *rig) fork(caller host.Caller) *rig {
	other := *r
	other.run = r.run.Fork(caller)
	return &other
}

func (r *rig) in(project string) *rig { return r.fork(host.Caller{Project: project}) }

func (r *rig) as(subject string) *rig { return r.fork(host.Caller{Subject: subject}) }

// running names the instances of the server s.
func (r *rig) running() string {
	var owners []string
	for _, in := range r.server("s").Instances {
		owners = append(owners, in.Subject+strings.TrimPrefix(filepath.Base(in.Project), "."))
	}
	return strings.Join(owners, " ")
}

func TestEachProjectHasItsOwnChildFromItsFirstUse(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		s := testserver.Start(t, kind)
		r := open(t, s.Entry("s", perProject, `env = { WHERE = "${project()}", NAME = "${project_name()}" }`))
		s.Expect("start", 0)
		a, b := folder(t, "a b#%é"), folder(t, "b")
		inA, inB := r.in(a).inspect("s"), r.in(b).inspect("s")
		expect.Equal(t, inA.Dir+inB.Dir, a+b)
		expect.Contains(t, strings.Join(inB.Env, "\n")+"\n", "WHERE="+b+"\n", "NAME=b\n")

		link := filepath.Join(b, "link")
		expect.OK(t, os.Symlink(a, link))
		address := (&url.URL{Scheme: "file", Path: a}).String()
		for _, spelling := range []string{a + "/", link, address, strings.Replace(address, "//", "//localhost", 1)} {
			expect.Equal(t, r.in(spelling).inspect("s").PID, inA.PID)
		}
		s.Expect("start", 2)

		elsewhere := host.Caller{
			Project: a, ProjectIsRoot: true, Capabilities: []byte("{}"), Defer: func(host.InputRequest) bool { return true },
			Roots: func(context.Context) ([]*mcp.Root, error) { return []*mcp.Root{{URI: "file:///"}}, nil },
		}
		expect.Equal(t, r.ask(elsewhere, "s_ask", `{"method":"roots/list"}`), fmt.Sprintf(`{"roots":[{"uri":%q,"name":"a b#%%é"}]}`, address))
	}, testserver.Stdio, testserver.StdioModern)
}

func TestAProjectThatIsNoLocalFolderIsNamed(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	r := open(t, s.Entry("s", perProject)+testserver.Start(t, testserver.HTTP).Entry("shared"))
	for project, cause := range map[string]string{
		filepath.Join(t.TempDir(), "gone"): "does not exist", r.path: "is not a folder", "file:relative": "not a folder on this machine",
		"https://example.com/repo": "not a folder on this machine", "file://other-machine/tmp": "not a folder on this machine",
	} {
		r.in(project).fails("s_echo", "", host.ErrUnavailable, project, cause)
		r.in(project).call("shared_echo", "")
		_, err := r.NewRun(host.RunOptions{Caller: host.Caller{Project: project}})
		expect.Error(t, err, host.ErrUnavailable, project)
	}
	s.Expect("start", 0)
}

func TestAFoldersNameCannotChangeWhatAURLMeans(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP)
	queries := make(chan url.Values, 100)
	s.Intercept(func(_ http.ResponseWriter, r *http.Request, _ jsonrpc.Message) bool {
		queries <- r.URL.Query()
		return false
	})
	r := open(t, fmt.Sprintf("server \"s\" {\n%s\nurl = \"%s?name=${project_name()}\"\n}", perProject, s.URL))
	r.in(folder(t, "x&admin=1#")).call("s_echo", "")
	expect.Equal(t, fmt.Sprint(await.Next(t, queries)), "map[name:[x&admin=1#]]")
}

func TestARemoteCallerCannotChooseAProject(t *testing.T) {
	t.Parallel()
	s, own := testserver.Start(t, testserver.Stdio), folder(t, "own")
	r := prepare(t, s.Entry("s", perProject)+s.Entry("implied", perProject), func(o *host.Options) { o.Caller.Project = own })
	cfg := r.config()
	cfg.Servers[1].ScopeImplied = true
	r.Host = expect.Value(host.Open(t.Context(), cfg, r.opts))(t)
	defer r.Close()
	r.run = expect.Value(r.NewRun(host.RunOptions{Remote: true, BestEffort: true}))(t)

	remote := r.in(folder(t, "chosen"))
	remote.fails("s_echo", "", host.ErrUnavailable, `server "s"`, "no project here")
	seen := remote.inspect("implied")
	expect.Equal(t, seen.Dir, own)
	expect.Lacks(t, seen.Capabilities, "roots") // A root would widen what a server such as server-filesystem allows.
	r.run = expect.Value(r.NewRun(host.RunOptions{Caller: host.Caller{ProjectIsRoot: true}}))(t)
	expect.Contains(t, r.inspect("implied").Capabilities, "roots")
}

func TestAProjectIsNoRootUnlessTheEntrySaysSo(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		s, project := testserver.Start(t, kind), folder(t, "home")
		r := open(t, s.Entry("plain", perProject)+s.Entry("rooted", perProject, "roots {}")).in(project)
		const askForRoots = `{"method":"roots/list"}`
		expect.Lacks(t, r.inspect("plain").Capabilities, "roots")
		expect.Lacks(t, r.ask(host.Caller{}, "plain_ask", askForRoots), project)
		expect.Contains(t, r.ask(host.Caller{}, "rooted_ask", askForRoots), project)

		r.reload(s.Entry("plain", perProject, "roots {}") + s.Entry("rooted", perProject))
		expect.Contains(t, r.ask(host.Caller{}, "plain_ask", askForRoots), project)
		expect.Lacks(t, r.ask(host.Caller{}, "rooted_ask", askForRoots), project)
	}, testserver.Stdio, testserver.StdioModern)
}

func TestNothingCrossesBetweenPeople(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		content := new(testserver.Content).Resource("file:///a", "text")
		s := testserver.Offering(t, kind, content, "-tools=add,notify,log,inspect,echo")
		operator, operatorsLog := logging("debug")
		r := open(t, s.PerUser("s"), func(o *host.Options) { o.Caller = operator })
		caller, bobsLog := logging("debug")
		caller.Subject = "bob"
		ann, bob := r.fork(host.Caller{Subject: "ann", Log: func(host.LogMessage) {}}), r.fork(caller)
		expect.Equal(t, ann.inspect("s").PID == bob.inspect("s").PID, false)

		news := map[*rig]chan string{ann: make(chan string, 10), bob: make(chan string, 10)}
		for who, heard := range news {
			set := who.run.Tools()
			defer set.Listen(func(list string) { heard <- list })()
			defer expect.Value(set.Subscribe(t.Context(), "file:///a", func(uri string) { heard <- uri }))(t)()
			expect.Equal(t, len(set.Resources(t.Context()).Items), 1)
		}
		ann.call("s_notify", `{"method":"notifications/message","params":{"level":"error","data":"ann's"}}`)
		ann.call("s_notify", `{"method":"notifications/resources/updated","params":{"uri":"file:///a"}}`)
		expect.Equal(t, await.Next(t, news[ann]), "file:///a")
		ann.call("s_notify", `{"method":"notifications/resources/list_changed"}`)
		await.Until(t, "she has heard", func() bool { return await.Next(t, news[ann]) == "resources" })
		ann.call("s_add", `{"tools":[`+testserver.Tool("private")+`]}`)
		awaitTool(t, ann.run, "s_private", true)

		bob.fails("s_private", "", host.ErrUnknownTool)
		expect.Lacks(t, names(bob.run.Tools().List())+names(r.run.Tools().List())+names(r.as("new").run.Tools().List()), "private")
		expect.Lacks(t, fmt.Sprint(bob.run.Servers()), "private", "ann")
		expect.Equal(t, len(news[bob])+len(bobsLog)+len(operatorsLog), 0)
		expect.Equal(t, r.running(), " ann bob new")
	}, testserver.Stdio, testserver.StdioModern)
}

func TestAForkInheritsNothingFromAnotherPerson(t *testing.T) {
	t.Parallel()
	r := open(t, testserver.Start(t, testserver.HTTP).Entry("s", perUser))
	ann := r.fork(host.Caller{Subject: "ann", Elicitor: filling(`{"name":"Ann"}`)})
	const ask = `{"method":"elicitation/create","params":{"message":"Who?","requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}}`
	expect.Contains(t, ann.fork(host.Caller{}).call("s_ask", ask).Text(), "Ann")
	expect.Lacks(t, ann.as("bob").call("s_ask", ask).Text(), "Ann")
	expect.Lacks(t, ann.ask(host.Caller{Subject: "eve"}, "s_ask", ask), "Ann")
	expect.Equal(t, r.running(), "ann bob eve")
}

func TestAnApprovalForARunStaysWithItsProject(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP)
	r := open(t, s.Entry("s", perProject, `approval = "always"`)+s.Entry("shared", `approval = "always"`))
	asked := ""
	a, b := folder(t, "a"), folder(t, "b")
	r = r.fork(host.Caller{Approver: approver(func(_ context.Context, call sdk.Approval) (sdk.Decision, error) {
		asked += call.Server + " "
		return sdk.Decision{Allow: true, ForRun: true}, nil
	})})
	for _, project := range []string{a, b, a} {
		r.run = r.run.In(project)
		r.call("s_echo", "")
		r.call("shared_echo", "")
	}
	expect.Equal(t, asked, "s shared s ")
}

func TestAnIdleInstanceStopsAndKeepsItsTools(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	r := open(t, s.PerUser("s", `idle_timeout = "50ms"`))
	ann := r.as("ann")
	first := ann.inspect("s").PID
	await.Until(t, "it has stopped", func() bool { return r.running() == "" })
	await.Gone(t, map[int]string{first: "the child"})
	ann.run.Wait(t.Context())
	expect.Contains(t, names(ann.run.Tools().List()), "s_echo")
	s.Expect("start", 1)

	waiting := start(t.Context(), ann.run.Tools(), "s_wait", "")
	s.Await("waiting", 1)
	r.as("bob").call("s_echo", "")
	await.Until(t, "only the idle one has stopped", func() bool { return r.running() == "ann" })
	ann.call("s_release", "")
	expect.OK(t, await.Next(t, waiting).err)
}

func TestTheLongestIdleInstanceMakesRoom(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	r := open(t, s.PerUser("s", "max_instances = 2"))
	for _, who := range []string{"ann", "bob", "ann", "cy"} {
		r.as(who).call("s_echo", "")
	}
	expect.Equal(t, r.running(), "ann cy")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	start(t.Context(), r.as("ann").run.Tools(), "s_wait", "")
	waiting := start(ctx, r.as("cy").run.Tools(), "s_wait", "")
	s.Await("waiting", 2)
	dee := r.as("dee")
	dee.fails("s_echo", "", host.ErrUnavailable, "max_instances is 2, and none of them is idle")
	cancel()
	await.Next(t, waiting)
	dee.call("s_echo", "")
	expect.Equal(t, r.running(), "ann dee")
}

func TestManyPeopleTakeTurnsAtFewInstances(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP)
	entry := func(more string) string {
		return s.Entry("s", perUser, "max_instances = 8", `idle_timeout = "3ms"`, more)
	}
	r := open(t, entry(""))
	var people sync.WaitGroup
	for i := range 8 {
		people.Go(func() {
			for j := range 20 {
				who := fmt.Sprint(i, "-", j%3)
				if result, err := r.as(who).try("s_echo", `{"text":"`+who+`"}`); err != nil || result.Text() != who {
					t.Errorf("%s got %q, %v", who, result.Text(), err)
				}
			}
		})
	}
	for i := range 10 {
		r.reload(entry(fmt.Sprintf(`headers = { X-Round = "%d" }`, i/2) + fmt.Sprintf("\ncall_timeout = \"%dm\"", i+1)))
	}
	people.Wait()
	expect.Equal(t, s.Count("call echo"), 160)
}

func TestAReloadReachesEveryInstance(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	entry := func(lines ...string) string {
		return s.Entry("s", append(lines, perProject, `env_file = "${project()}/.env"`)...)
	}
	r := open(t, entry())
	dirA, dirB := folder(t, "a"), folder(t, "b")
	expect.Written(t, dirA+"/.env", "COLOUR=red")
	expect.Written(t, dirB+"/.env", "COLOUR=blue")
	a, b := r.in(dirA), r.in(dirB)
	inA, inB, before := a.inspect("s"), b.inspect("s"), a.run.Tools()
	expect.Contains(t, fmt.Sprint(inA.Env), "COLOUR=red")

	const filter = `tools { exclude = ["echo"] }`
	expect.Equal(t, fmt.Sprint(r.reload(entry(filter)).Updated), "[s]")
	_, err := before.Call(t.Context(), "s_echo", nil)
	expect.Error(t, err, host.ErrUnknownTool)
	expect.Equal(t, a.inspect("s").PID, inA.PID)

	expect.Written(t, dirA+"/.env", "COLOUR=green")
	expect.Equal(t, fmt.Sprint(r.reload(entry(filter)).Restarted), "[s]")
	expect.Contains(t, fmt.Sprint(a.inspect("s").Env), "COLOUR=green")
	expect.Equal(t, b.inspect("s").PID, inB.PID)

	r.reload(entry(`env = { NEW = "1" }`))
	expect.Contains(t, fmt.Sprint(b.inspect("s").Env), "NEW=1")
	last := b.inspect("s").PID
	r.reload(s.Entry("s"))
	expect.Equal(t, a.inspect("s").PID, b.inspect("s").PID)
	await.Gone(t, map[int]string{last: "the project's child"})
}

func TestOnlyAProjectsToolsAreCachedAndOnlyForIt(t *testing.T) {
	t.Parallel()
	s, people := testserver.Start(t, testserver.Stdio), testserver.Start(t, testserver.Stdio)
	r := open(t, s.Entry("s", perProject, "lazy = true")+people.PerUser("p", "lazy = true"))
	a := folder(t, "a")
	r.in(a).run.Tools().List()
	r.Close()
	expect.Contains(t, names(r.open().in(a).run.Tools().List()), "s_echo", "p_echo")
	s.Expect("start", 1)
	people.Expect("start", 2)
	r.in(folder(t, "b")).run.Tools().List()
	s.Expect("start", 2)
}

func TestUnderStartWaitOnlyWaitAndCallsWaitForAnInstance(t *testing.T) {
	t.Parallel()
	s, other := testserver.Start(t, testserver.Stdio), testserver.Start(t, testserver.Stdio)
	r := open(t, s.PerUser("s")+other.PerUser("other"), func(o *host.Options) { o.StartWait = time.Nanosecond })
	r.as("ann").call("s_echo", "")
	other.Expect("start", 0)
	bob := r.as("bob").run
	bob.Wait(t.Context())
	expect.Contains(t, names(bob.Tools().List()), "s_echo", "other_echo")
}

func TestALockPinsTheOperatorsInstanceForEverybody(t *testing.T) {
	t.Parallel()
	r := prepare(t, testserver.Start(t, testserver.Stdio).PerUser("s"))
	expect.Value(admin.Lock(t.Context(), r.config(), r.opts))(t)
	ann := r.open().as("ann")
	ann.call("s_add", `{"tools":[`+testserver.Tool("new")+`]}`)
	await.Until(t, "it has listed the tool", func() bool { return len(ann.run.Servers()[0].Skipped) > 0 })
	ann.fails("s_new", "", host.ErrUnknownTool, "not in the lock")
}

func TestGrantsFollowTheProjectAndAreCheckedForEach(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has the sandbox")
	}
	s := testserver.Start(t, testserver.Stdio)
	r := open(t, s.Entry("s", perProject, `sandbox { write = ["${project()}/out"] }`))
	linked := folder(t, "linked")
	expect.OK(t, os.Symlink(t.TempDir(), linked+"/out"))
	r.in(linked).fails("s_echo", "", host.ErrUnavailable, linked+"/out", "outside the project")
}

func TestAnAuditLineSaysWhoCalledAndWhere(t *testing.T) {
	t.Parallel()
	r := open(t, testserver.Start(t, testserver.HTTP).Entry("s", perUser)+`audit { path = "audit.log" }`)
	project := folder(t, "a")
	ann := r.fork(host.Caller{Subject: "ann", Project: project, Client: "an agent"})
	ann.call("s_echo", "")
	ann.call("s_echo", "")
	type line struct {
		Version                              int
		ID, Method, Subject, Project, Client string
	}
	var first, second line
	lines := json.NewDecoder(strings.NewReader(expect.File(t, filepath.Join(filepath.Dir(r.path), "audit.log"))))
	expect.OK(t, lines.Decode(&first))
	expect.OK(t, lines.Decode(&second))
	expect.Equal(t, first, line{1, first.ID, "tools/call", "ann", project, "an agent"})
	expect.Equal(t, first.ID == second.ID, false)
}

func TestServersAreToldTheEmbeddersName(t *testing.T) {
	t.Parallel()
	r := open(t, testserver.Start(t, testserver.HTTPModern).Entry("s"), func(o *host.Options) { o.Identity = mcp.Implementation{Name: "acme", Version: "7"} })
	expect.Contains(t, r.inspect("s").Meta, `"name":"acme"`, `"version":"7"`)
}

func TestAPersonsChildHasAHomeOfItsOwn(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	r := open(t, s.PerUser("s")+s.PerUser("named", `env = { HOME = "/named" }`))
	home := func(r *rig, server string) string {
		env := r.inspect(server).Env
		return strings.TrimPrefix(env[slices.IndexFunc(env, func(v string) bool { return strings.HasPrefix(v, "HOME=") })], "HOME=")
	}
	anns := home(r.as("ann"), "s")
	expect.Contains(t, anns, r.opts.StateDir)
	expect.Equal(t, expect.Value(os.Stat(anns))(t).Mode().Perm(), 0o700)
	expect.Lacks(t, home(r.as("bob"), "s"), anns)
	expect.Equal(t, home(r, "s"), os.Getenv("HOME"))
	expect.Equal(t, home(r.as("ann"), "named"), "/named")
	r.Close()
	expect.Equal(t, home(r.open().as("ann"), "s"), anns)
}

func TestFirstCallsSideBySideAllWaitForTheInstance(t *testing.T) {
	t.Parallel()
	r := open(t, testserver.Start(t, testserver.HTTP).Entry("s", perProject, "max_instances = 4"))
	for i := range 100 {
		project := r.in(folder(t, fmt.Sprint(i)))
		var calls []<-chan outcome
		for range 4 {
			calls = append(calls, start(t.Context(), project.run.Tools(), "s_echo", ""))
		}
		for _, call := range calls {
			expect.OK(t, await.Next(t, call).err)
		}
	}
}

func TestWhoeverWasRefusedIsToldWhenThereIsRoom(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP)
	r := open(t, s.Entry("s", perUser, "max_instances = 1"))
	known := expect.Value(r.NewRun(host.RunOptions{Caller: host.Caller{Subject: "known"}}))(t)
	expect.OK(t, known.Start(t.Context()))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	waiting := start(ctx, r.as("ann").run.Tools(), "s_wait", "")
	s.Await("waiting", 1)
	expect.Error(t, known.Connect(t.Context(), "s", nil), host.ErrUnavailable, "max_instances")
	bob := r.as("bob").run
	empty := bob.Tools()
	expect.Equal(t, len(empty.List()), 0)
	cancel()
	await.Next(t, waiting)
	await.Next(t, empty.Stale())
	expect.Contains(t, names(bob.Tools().List()), "s_echo")
	expect.OK(t, known.Start(t.Context()))
}

func TestAReloadShortensTheIdleTime(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP)
	r := open(t, s.Entry("s", perUser))
	r.as("ann").call("s_echo", "")
	r.reload(s.Entry("s", perUser, `idle_timeout = "20ms"`))
	await.Until(t, "it has stopped", func() bool { return r.running() == "" })
}

func TestAPersonsSubscriptionOutlastsAReloadWithoutItsEntry(t *testing.T) {
	t.Parallel()
	s := testserver.Offering(t, testserver.HTTP, new(testserver.Content).Resource("file:///a", "text"))
	r, updates := open(t, s.Entry("s", perUser)), make(chan string, 10)
	defer expect.Value(r.as("ann").run.Tools().Subscribe(t.Context(), "file:///a", func(uri string) { updates <- uri }))(t)()
	r.reload("")
	r.reload(s.Entry("s", perUser))
	expect.Equal(t, await.Next(t, updates), "file:///a")
}

func TestAProjectsFolderMayBeMadeOrReplacedLater(t *testing.T) {
	t.Parallel()
	r, dir := open(t, testserver.Start(t, testserver.Stdio).Entry("s", perProject)), filepath.Join(folder(t, "a"), "later")
	project := r.in(dir)
	project.fails("s_echo", "", host.ErrUnavailable, "does not exist")
	expect.OK(t, os.Mkdir(dir, 0o700))
	expect.Equal(t, project.inspect("s").Dir, dir)
	expect.OK(t, os.Rename(dir, dir+".old"))
	expect.OK(t, os.Mkdir(dir, 0o700))
	expect.Equal(t, r.in(dir).inspect("s").Dir, dir)
}
