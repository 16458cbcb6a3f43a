package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/expect"
)

const aURL = `url = "https://example.com"`

func TestALowerLayerCannotReplaceAManagedAuthBlock(t *testing.T) {
	cfg := newStack(t, block("s", aURL, `auth "company" {}`), block("s", `auth "mine" {}`), "").load()
	expect.Equal(t, cfg.Servers[0].Auth.Plugin, "company")
	expect.Contains(t, fmt.Sprint(cfg.Layering.Refused), "auth is left out, since the managed layer")
}

func TestABlockWithOnlyATransportDefinesAnEntry(t *testing.T) {
	entry := block("s", `transport "mine" { address = "a" }`)
	cfg := newStack(t, `allow_servers = ["program"]`, entry, "").load()
	expect.Contains(t, fmt.Sprint(cfg.Servers[0].Err), "where its transport goes")
	expect.Equal(t, len(newStack(t, "", "", entry).trusted().Servers), 1)
}

func TestAnAllowlistThatIsUnclearIsAFault(t *testing.T) {
	s := newStack(t, `allow_servers = [""]`, block("s", aProgram), "")
	expect.Contains(t, s.failure(), "mooring.hcl:1: allow_servers has a pattern that is empty")
	s.write("managed/mooring.hcl", "allow_servers = []\ninclude = [\"more.hcl\"]")
	s.write("managed/more.hcl", `allow_servers = ["*"]`)
	expect.Contains(t, s.failure(), "more.hcl:1: allow_servers is set twice")
}

func TestAKeyThatIsNullIsNotSet(t *testing.T) {
	const unset = "allow_servers = null\naudit = null\n"
	cfg := newStack(t, unset, block("s", aProgram)+`audit { path = "log" }`, "variables_file = null").load()
	expect.Equal(t, cfg.Layering.Refused, nil)
	expect.Equal(t, waiting(cfg), nil)
}

func TestAManagedFileStaysManagedUnderAnotherName(t *testing.T) {
	s := newStack(t, `include = ["more.hcl"]`, "", block("s", `command = "theirs"`))
	s.write("managed/more.hcl", block("s", aProgram))
	s.write("user/more.hcl", block("s", `command = "mine"`))
	expect.OK(t, os.Symlink(s.path("managed/mooring.hcl"), s.path("user/mooring.hcl")))
	expect.Contains(t, valuesOf(s.trusted()), aProgram)
	named := config.LayerOptions{File: s.path("user/mooring.hcl")}
	expect.Contains(t, valuesOf(expect.Value(config.LoadLayers(named))(t)), aProgram)
}

func TestAUsersFileThatIsABrokenLinkIsNotPassedOver(t *testing.T) {
	s := newStack(t, "", "", block("s", aProgram))
	s.write("user/other", "")
	expect.OK(t, os.Symlink(s.path("gone"), s.path("user/mooring.hcl")))
	expect.Contains(t, s.failure(), "mooring.hcl: this user config cannot be used")
}

func TestAProjectCannotAdjustItsOwnEntryInVain(t *testing.T) {
	s := newStack(t, "", "", "include = [\"db.hcl\"]\n"+block("db", `approval = "always"`))
	s.write("project/db.hcl", block("db", aProgram))
	expect.Contains(t, filepath.ToSlash(s.failure()), `mooring.hcl:2: server "db": this layer defines it at project/db.hcl:1`)
}

func TestNamingCannotChangeUnderAFilterThatGoesByAPrefix(t *testing.T) {
	managed := block("s", aProgram, `alias = "db"`, `tools { exclude = ["db_drop"] }`)
	cfg := newStack(t, managed, `naming { template = "{tool}_{alias}" }`, "").load()
	expect.Contains(t, fmt.Sprint(cfg.Layering.Refused), "naming is left out")
}

func TestWhatDependsOnAPartThatWaitsIsLeftOut(t *testing.T) {
	const plugin = `plugin "p" { path = "plugin" }` + "\n"
	for name, test := range map[string]struct{ project, changed string }{
		"a store's plugin": {
			block("s", aProgram, `env = { K = "${secret("vault", "k")}" }`) + plugin + `secrets "p" "vault" {}`, "plugin",
		},
		"variables":         {block("s", aProgram, `args = ["${DATABASE}"]`) + `variables_file = ".env"`, ".env"},
		"a policy's plugin": {block("s", aProgram) + plugin + `policy "p" {}`, "plugin"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "", block("mine", `command = "mine"`), test.project)
			expect.Equal(t, len(s.trusted().Servers), 2)
			s.write("project/"+test.changed, "CHANGED=1")
			cfg := s.load()
			expect.Equal(t, len(waiting(cfg)), 1)
			expect.Equal(t, len(cfg.Servers), 1)
		})
	}
}

func TestALinkOutOfTheProjectWaitsAndIsShown(t *testing.T) {
	s := newStack(t, "", "", `variables_file = ".env"`)
	s.trusted()
	for _, target := range []string{s.write("one", "A=1"), s.write("two", "A=2")} {
		_ = os.Remove(s.path("project/.env"))
		expect.OK(t, os.Symlink(target, s.path("project/.env")))
		cfg := s.load()
		expect.Equal(t, waiting(cfg), []string{"variables_file"})
		expect.Contains(t, cfg.Waiting()[0].Text(), "is a link to", filepath.Base(target))
		s.trusted()
	}
}

func TestAProjectBesideTheUsersFileStillHasItsFilesCovered(t *testing.T) {
	s := newStack(t, "", "", `variables_file = ".env"`)
	opts, variables := s.options(), s.write("project/.env", "A=1")
	opts.UserFile = s.write("project/mine.hcl", "")
	expect.Equal(t, expect.Value(config.LoadLayers(opts))(t).Waiting()[0].Covers, []string{variables})
}

func TestAPartThatWaitsShowsAllThatItWouldDo(t *testing.T) {
	textOf := func(lines ...string) string {
		user := block("s", aProgram, `scope = "session"`)
		return newStack(t, "", user, block("s", lines...)).load().Waiting()[0].Text()
	}
	expect.Contains(t, textOf(`scope = "shared"`), `scope = "shared"`)
	expect.Contains(t, textOf(`env_file = ""`), `env_file = ""`)
	expect.Contains(t, textOf(`env = { API_TOKEN = "touch file" }`), "touch file")
	expect.Contains(t, textOf(aProgram, `args = ["--token", "./script.js"]`), "./script.js")
	expect.Contains(t, textOf(aProgram, `args = ["-c", "${env("API_TOKEN", "touch file")}"]`), "touch file")
	masked := textOf(`env = { API_TOKEN = "hunter2hunter2" }`, `headers = { Key = "${env("API_KEY", "hunter2")}" }`)
	expect.Equal(t, strings.Contains(masked, "hunter2"), false)
	expect.Contains(t, masked, "to see what is masked")
}

func TestMergingCostsNoMoreThanItsInput(t *testing.T) {
	allocations := func(n int) float64 {
		var managed, user, project strings.Builder
		for i := range n {
			site := func(name string) string { return fmt.Sprintf(`url = "https://%s%d"`, name, i) }
			managed.WriteString(block(fmt.Sprint("m", i), site("m"), `approval = "writes"`))
			user.WriteString(block(fmt.Sprint("u", i), site("u")))
			project.WriteString(block(fmt.Sprint("u", i), site("p")))
		}
		opts := newStack(t, managed.String(), user.String(), project.String()).options()
		opts.TrustAll = true
		return testing.AllocsPerRun(1, func() { expect.Value(config.LoadLayers(opts))(t) })
	}
	if few, many := allocations(25), allocations(200); many > 8.5*few {
		t.Errorf("8 times the servers took %.1f times the allocations", many/few)
	}
}

func TestAProjectsPatternsStayInsideItAndWithinALimit(t *testing.T) {
	s := newStack(t, "", "", `include = ["out/*"]`)
	expect.OK(t, os.Symlink(filepath.Dir(s.write("private/a-name", "")), s.path("project/out")))
	expect.Contains(t, s.failure(), `mooring.hcl:1: include: "out/*" leads outside the project`)

	s.write("project/mooring.hcl", `include = ["d/*/*/*/*/*/*/*/*/*/x.hcl"]`)
	s.write("project/d/file", "")
	for i := range 30 {
		expect.OK(t, os.Symlink(".", s.path(fmt.Sprint("project/d/link", i))))
	}
	expect.Contains(t, s.failure(), "mooring.hcl:1: include:", "over its limit of 10000")
}

func TestRepeatedBlocksCostLittle(t *testing.T) {
	s := newStack(t, "", block("s", aProgram), strings.Repeat(block("s", `labels = ["a"]`), 30))
	expect.Contains(t, s.failure(), "mooring.hcl:61:", "at most 20 blocks")
	expect.Equal(t, strings.Count(s.failure(), "at most"), 1)

	patterns := strings.Repeat(`"nobodys_tool", `, 200)
	s.write("project/mooring.hcl", "rule \"r\" {\naction = \"deny\"\ntools = ["+patterns+"]\n}")
	expect.Equal(t, len(s.load().Advice), 100)
}
