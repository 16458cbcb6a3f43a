package config

// This file is the table of every key that a config can have. Reading a file, converting a config to HCL,
// checking it and deciding what a reload restarts all follow from the rows.
//
// To add a key, add its field to the model, its row here, and its line to the manual. Tests fail
// until all three are there. table.go explains the columns. The rows are in the order in which
// WriteHCL writes them.

func (c *Config) keys() table {
	return table{
		{name: "variables_file", field: one(&c.VariablesFile, asPath)},
		{name: "plugin_dir", field: one(&c.PluginDir, asPath)},
		{name: "approval_timeout", field: one(&c.ApprovalTimeout, asDuration), check: c.approvalTimeoutFaults},
		{name: "store", field: databaseKeys(&c.Database), check: c.databaseFaults},
		{name: "naming", field: block(&c.Naming, c.Naming.keys)},
		{name: "server", field: serverBlocks(&c.Servers)},
		{name: "plugin", field: namedBlocks(&c.Plugins), check: c.pluginFaults},
		{name: "approver", field: approverBlock(&c.Approver), check: c.approverFaults},
		{name: "secrets", field: storeBlocks(&c.Stores), check: c.storeFaults},
		{name: "rule", field: namedBlocks(&c.Rules), check: c.ruleFaults},
		{name: "policy", field: policyBlocks(&c.Policies), check: c.policyFaults},
		{name: "audit", field: auditBlock(&c.Audit), check: c.auditFaults},
		{name: "oidc", field: oidcBlock(&c.OIDC), check: c.oidcFaults},
		{name: "client", field: namedBlocks(&c.Clients), check: c.clientFaults},
	}
}

func (s *Server) keys() table {
	return table{
		{name: "alias", field: one(&s.Alias, asText), perCall: true},
		{name: "prefix", field: one(&s.NoPrefix, asOptOut), perCall: true},
		{name: "enabled", field: one(&s.Disabled, asOptOut)},
		{name: "disabled_for", field: list(&s.DisabledFor, asText), perCall: true},
		{name: "scope", field: one(&s.Scope, asScope), check: s.scopeFaults},
		{name: "max_instances", field: one(&s.MaxInstances, asLimit), perCall: true},

		{name: "command", field: one(&s.Command, asCommand), needs: aCommand},
		{name: "args", field: arguments(&s.Args), needs: aCommand},
		{name: "cwd", field: one(&s.Cwd, asPathValue), needs: aCommand},
		{name: "env", field: namedValues(&s.Env), needs: aCommand, check: s.envFaults},
		{name: "env_file", field: one(&s.EnvFile, asProjectPath), needs: aCommand},
		{name: "inherit_env", field: one(&s.ScrubbedEnv, asEither("minimal", "scrubbed")), needs: aCommand},
		{name: "pass_env", field: list(&s.PassEnv, asText), needs: aCommand, check: s.passEnvFaults},
		{name: "unset_env", field: list(&s.UnsetEnv, asText), needs: aCommand, check: s.unsetEnvFaults},
		{name: "search_path", field: list(&s.SearchPath, asPath), needs: aCommand},

		{name: "url", field: one(&s.URL, asURL), needs: aURL, check: s.urlFaults},
		{name: "headers", field: namedValues(&s.Headers), needs: aURL, check: s.headerFaults},

		{name: "required", field: one(&s.Optional, asOptOut), perCall: true},
		{name: "protocol", field: one(&s.Protocol, asProtocol), check: s.protocolFaults},
		{name: "connect_timeout", field: one(&s.ConnectTimeout, asTimeout)},
		{name: "call_timeout", field: one(&s.CallTimeout, asTimeout), perCall: true},
		{name: "max_call_timeout", field: one(&s.MaxCallTimeout, asTimeout), perCall: true, check: s.maxCallFaults},
		{name: "max_message_bytes", field: one(&s.MaxMessageBytes, asLimit)},
		{name: "lazy", field: one(&s.Lazy, asOptIn)},
		{name: "idle_timeout", field: one(&s.IdleTimeout, asTimeout)},
		{name: "approval", field: one(&s.Approval, asApproval), perCall: true, check: s.approvalFaults},
		{name: "labels", field: list(&s.Labels, asText), perCall: true},
		{name: "instructions", field: one(&s.NoInstructions, asOptOut), perCall: true},
		{name: "redact_results", field: one(&s.RedactResults, asOptIn), perCall: true},
		{name: "expose", field: one(&s.Expose, asBoolIfSet), perCall: true},

		{name: "transport", field: useBlock(&s.Transport), check: s.transportFaults},
		{name: "auth", field: authBlock(&s.Auth), needs: aURL, check: s.authFaults},
		{name: "tls", field: block(&s.TLS, s.TLS.keys), needs: aURL, check: s.tlsFaults},
		{name: "tools", field: block(&s.Tools, s.Tools.keys), perCall: true, check: s.renameFaults},
		{name: "resources", field: block(&s.Resources, s.Resources.resourceKeys), perCall: true},
		{name: "prompts", field: block(&s.Prompts, s.Prompts.promptKeys), perCall: true},
		{name: "roots", field: block(&s.Roots, s.rootsKeys)},
		{name: "sandbox", field: optionalBlock(&s.Sandbox), needs: aCommand},
		{name: "sampling", field: block(&s.Sampling, s.Sampling.keys), perCall: true},
		{name: "elicitation", field: block(&s.Elicitation, s.Elicitation.keys), perCall: true},
	}
}

// The blocks inside a server follow.

func (t *TLS) keys() table {
	return table{
		{name: "ca_file", field: one(&t.CAFile, asPathValue)},
		{name: "cert_file", field: one(&t.CertFile, asPathValue)},
		{name: "key_file", field: one(&t.KeyFile, asPathValue)},
		{name: "insecure", field: one(&t.Insecure, asOptIn)},
	}
}

func (t *Tools) keys() table {
	return table{
		{name: "include", field: allowList(&t.Include, asInclusion)},
		{name: "exclude", field: list(&t.Exclude, asNameGuard)},
		{name: "approve", field: list(&t.Approve, asNameGuard)},
		{name: "rename", field: textMap(&t.Rename)},
		{name: "resources", field: one(&t.Resources, asOptIn)},
		{name: "prompts", field: one(&t.Prompts, asOptIn)},
		{name: "require_description", field: one(&t.KeepUndescribed, asOptOut)},
	}
}

func (f *Filter) resourceKeys() table {
	return table{
		{name: "enabled", field: one(&f.Enabled, asBlockSwitch)},
		{name: "include", field: allowList(&f.Include, asInclusion)},
		{name: "exclude", field: list(&f.Exclude, asURIGuard)},
	}
}

func (f *Filter) promptKeys() table {
	return table{
		{name: "enabled", field: one(&f.Enabled, asBlockSwitch)},
		{name: "include", field: allowList(&f.Include, asInclusion)},
		{name: "exclude", field: list(&f.Exclude, asNameGuard)},
	}
}

func (s *Server) rootsKeys() table {
	return table{
		{name: "enabled", field: one(&s.Roots, asBlockSwitch)},
	}
}

func (s *Sandbox) keys() table {
	return table{
		{name: "read", field: list(&s.Read, asProjectPath)},
		{name: "write", field: list(&s.Write, asProjectPath)},
		{name: "tcp", field: portsOrAny(&s.TCP, &s.AnyTCP)},
	}
}

func (s *Sampling) keys() table {
	return table{
		{name: "enabled", field: one(&s.Enabled, asOptIn)},
		{name: "model", field: one(&s.Model, asText)},
		{name: "allowed_models", field: list(&s.AllowedModels, asText)},
		{name: "max_tokens_cap", field: one(&s.MaxTokensCap, asLimit)},
		{name: "max_rpm", field: one(&s.MaxRPM, asLimit)},
		{name: "max_tool_rounds", field: one(&s.MaxToolRounds, asLimitOrNone)},
		{name: "timeout", field: one(&s.Timeout, asTimeout)},
	}
}

func (e *Elicitation) keys() table {
	return table{
		{name: "enabled", field: one(&e.Disabled, asOptOut)},
		{name: "timeout", field: one(&e.Timeout, asTimeout)},
	}
}

// The blocks beside the servers follow.

// The keys of a Database stand at the top level, without a block around them.
func (d *Database) keys() table {
	return table{
		{name: "store", field: one(&d.URL, asURL)},
		{name: "store_key", field: one(&d.Key, asCredential("secret_key"))},
		{name: "store_other_keys", field: list(&d.OtherKeys, asCredential("secret_key"))},
	}
}

func (n *Naming) keys() table {
	return table{
		{name: "template", field: one(&n.Template, asText), check: n.templateFaults},
		{name: "max_length", field: one(&n.MaxLength, asCount), check: n.maxLengthFaults},
		{name: "fold_hyphens", field: one(&n.FoldHyphens, asOptIn)},
	}
}

func (p *Plugin) keys() table {
	return table{
		{name: "path", field: one(&p.Path, asPath)},
		{name: "source", field: one(&p.Source, asTrimmedText), check: p.sourceFaults},
		{name: "version", field: one(&p.Version, asTrimmedText), check: p.versionFaults},
		{name: "public_key", field: one(&p.PublicKey, asTrimmedText), check: p.publicKeyFaults},
		{name: "sha256", field: one(&p.SHA256, asHex), check: p.checksumFaults},
		{name: "env", field: namedValues(&p.Env), check: p.envFaults},
		{name: "pass_env", field: list(&p.PassEnv, asText), check: p.passEnvFaults},
	}
}

func (r *Rule) keys() table {
	return table{
		{name: "tools", field: allowList(&r.Tools, asRuleGuard)},
		{name: "when", field: one(&r.When, asCondition)},
		{name: "rate", field: one(&r.Rate, asRate)},
		{name: "action", field: ruleAction(&r.Ask)},
		{name: "reason", field: one(&r.Reason, asText)},
	}
}

func (a *Audit) keys() table {
	return table{
		{name: "path", field: one(&a.Path, asPath)},
		{name: "arguments", field: one(&a.Arguments, asOptIn)},
	}
}

func (o *OIDC) keys() table {
	return table{
		{name: "issuer", field: one(&o.Issuer, asValue)},
		{name: "client_id", field: one(&o.ClientID, asValue)},
		{name: "client_secret", field: one(&o.ClientSecret, asCredential("client_secret"))},
		{name: "audience", field: one(&o.Audience, asValue)},
		{name: "subject_claim", field: one(&o.SubjectClaim, asText)},
		{name: "scopes", field: list(&o.Scopes, asText)},
	}
}

func (c *Client) keys() table {
	return table{
		{name: "token", field: one(&c.Token, asCredential("token"))},
		{name: "claims", field: one(&c.Claims, asClaims)},
		{name: "servers", field: allowList(&c.Servers, asText)},
		{name: "tools", field: block(&c.Tools, c.toolKeys)},
		{name: "resources", field: block(&c.Resources, c.Resources.resourceKeys)},
		{name: "prompts", field: block(&c.Prompts, c.Prompts.promptKeys)},
	}
}

func (c *Client) toolKeys() table {
	return table{
		{name: "include", field: allowList(&c.Tools.Include, asInclusion)},
		{name: "exclude", field: list(&c.Tools.Exclude, asNameGuard)},
	}
}
