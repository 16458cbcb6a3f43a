package config

// This file is the table of every key that a config can have. Reading a file, converting a config to HCL,
// checking it, merging its layers, and deciding what needs trust and what a reload restarts all follow from the rows.
//
// To add a key, add its field to the model, its row here, and its line to the manual. Tests fail
// until all three are there. table.go explains the columns. The rows are in the order in which
// WriteHCL writes them.

func (c *Config) keys() table {
	return table{
		{name: "include", field: list(&c.Include, asText), below: onlyRestricts, merge: (*merger).skipInclude},
		{name: "allow_servers", field: allowList(&c.AllowServers, asText), check: c.allowlistFaults,
			below: onlyRestricts, merge: (*merger).setAllowlist},
		{name: "variables_file", field: one(&c.VariablesFile, asPath), merge: (*merger).setForLayer},
		{name: "plugin_dir", field: one(&c.PluginDir, asPath), merge: (*merger).setForLayer},
		{name: "approval_timeout", field: one(&c.ApprovalTimeout, asDuration), check: c.approvalTimeoutFaults},
		{name: "store", field: databaseKeys(&c.Database), check: c.databaseFaults},
		{name: "naming", field: block(&c.Naming, c.Naming.keys), merge: (*merger).setNaming},
		{name: "server", field: serverBlocks(&c.Servers), repeats: true, merge: (*merger).addServer},
		{name: "plugin", field: namedBlocks(&c.Plugins), check: c.pluginFaults,
			repeats: true, merge: (*merger).addPlugins},
		{name: "approver", field: approverBlock(&c.Approver), check: c.approverFaults},
		{name: "secrets", field: storeBlocks(&c.Stores), check: c.storeFaults,
			repeats: true, merge: (*merger).addStores},
		{name: "rule", field: namedBlocks(&c.Rules), check: c.ruleFaults,
			repeats: true, merge: (*merger).addRules, below: onlyRestricts},
		{name: "policy", field: policyBlocks(&c.Policies), check: c.policyFaults,
			repeats: true, merge: (*merger).addPolicies},
		{name: "audit", field: auditBlock(&c.Audit), check: c.auditFaults},
		{name: "history", field: one(&c.History, asBoolIfSet)},
		{name: "oidc", field: oidcBlock(&c.OIDC), check: c.oidcFaults, merge: (*merger).addClients},
		{name: "client", field: namedBlocks(&c.Clients), check: c.clientFaults,
			repeats: true, merge: (*merger).addClients},
	}
}

func (s *Server) keys() table {
	return table{
		{name: "alias", field: one(&s.Alias, asText), perCall: true},
		{name: "prefix", field: one(&s.NoPrefix, asOptOut), perCall: true},
		{name: "enabled", field: one(&s.Disabled, asOptOut), below: trueWins},
		{name: "disabled_for", field: list(&s.DisabledFor, asText), perCall: true, below: moreNames},
		{name: "scope", field: one(&s.Scope, asScope), check: s.scopeFaults, below: lowerWins},
		{name: "max_instances", field: one(&s.MaxInstances, asLimit), perCall: true, below: lowerWins},

		{name: "command", field: one(&s.Command, asCommand), needs: aCommand},
		{name: "args", field: arguments(&s.Args), needs: aCommand},
		{name: "cwd", field: one(&s.Cwd, asPathValue), needs: aCommand},
		{name: "env", field: namedValues(&s.Env), needs: aCommand, check: s.envFaults, below: addedValues},
		{name: "env_file", field: one(&s.EnvFile, asProjectPath), needs: aCommand, below: lowerWins},
		{name: "inherit_env", field: one(&s.ScrubbedEnv, asEither("minimal", "scrubbed")), needs: aCommand},
		{name: "pass_env", field: list(&s.PassEnv, asText), needs: aCommand, check: s.passEnvFaults, below: addedNames},
		{name: "unset_env", field: list(&s.UnsetEnv, asText), needs: aCommand, check: s.unsetEnvFaults},
		{name: "search_path", field: list(&s.SearchPath, asPath), needs: aCommand},

		{name: "url", field: one(&s.URL, asURL), needs: aURL, check: s.urlFaults},
		{name: "headers", field: namedValues(&s.Headers), needs: aURL, check: s.headerFaults, below: addedValues},

		{name: "required", field: one(&s.Optional, asOptOut), perCall: true, below: lowerWins},
		{name: "protocol", field: one(&s.Protocol, asProtocol), check: s.protocolFaults, below: lowerWins},
		{name: "connect_timeout", field: one(&s.ConnectTimeout, asTimeout), below: lowerWins},
		{name: "call_timeout", field: one(&s.CallTimeout, asTimeout), perCall: true, below: lowerWins},
		{name: "max_call_timeout", field: one(&s.MaxCallTimeout, asTimeout), perCall: true, check: s.maxCallFaults,
			below: lowerWins},
		{name: "max_message_bytes", field: one(&s.MaxMessageBytes, asLimit), below: lowerWins},
		{name: "lazy", field: one(&s.Lazy, asOptIn), below: lowerWins},
		{name: "idle_timeout", field: one(&s.IdleTimeout, asTimeout), below: lowerWins},
		{name: "approval", field: one(&s.Approval, asApproval), perCall: true, check: s.approvalFaults,
			below: moreApproval},
		{name: "labels", field: list(&s.Labels, asText), perCall: true, below: moreNames},
		{name: "instructions", field: one(&s.NoInstructions, asOptOut), perCall: true, below: trueWins},
		{name: "redact_results", field: one(&s.RedactResults, asOptIn), perCall: true, below: trueWins},
		{name: "expose", field: one(&s.Expose, asBoolIfSet), perCall: true, below: onlyOff},

		{name: "transport", field: useBlock(&s.Transport), check: s.transportFaults},
		{name: "auth", field: authBlock(&s.Auth), needs: aURL, check: s.authFaults, below: lowerWins},
		{name: "tls", field: block(&s.TLS, s.TLS.keys), needs: aURL, check: s.tlsFaults},
		{name: "tools", field: block(&s.Tools, s.Tools.keys), perCall: true, check: s.renameFaults, below: keyByKey},
		{name: "resources", field: block(&s.Resources, s.Resources.resourceKeys), perCall: true, below: keyByKey},
		{name: "prompts", field: block(&s.Prompts, s.Prompts.promptKeys), perCall: true, below: keyByKey},
		{name: "roots", field: block(&s.Roots, s.rootsKeys), below: keyByKey},
		{name: "sandbox", field: optionalBlock(&s.Sandbox), needs: aCommand, check: s.sandboxFaults,
			below: restriction(s.stricterSandbox)},
		{name: "sampling", field: block(&s.Sampling, s.Sampling.keys), perCall: true, below: keyByKey},
		{name: "elicitation", field: block(&s.Elicitation, s.Elicitation.keys), perCall: true, below: keyByKey},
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
		{name: "include", field: inclusions(&t.Include, &t.AlsoInclude), below: everyAllowList},
		{name: "exclude", field: list(&t.Exclude, asNameGuard), below: morePatterns},
		{name: "approve", field: list(&t.Approve, asNameGuard), below: morePatterns},
		{name: "rename", field: textMap(&t.Rename)},
		{name: "resources", field: one(&t.Resources, asOptIn), below: falseWins},
		{name: "prompts", field: one(&t.Prompts, asOptIn), below: falseWins},
		{name: "require_description", field: one(&t.KeepUndescribed, asOptOut), below: falseWins},
	}
}

func (f *Filter) resourceKeys() table {
	return table{
		{name: "enabled", field: one(&f.Enabled, asBlockSwitch), below: offWins},
		{name: "include", field: inclusions(&f.Include, &f.AlsoInclude), below: everyAllowList},
		{name: "exclude", field: list(&f.Exclude, asURIGuard), below: morePatterns},
	}
}

func (f *Filter) promptKeys() table {
	return table{
		{name: "enabled", field: one(&f.Enabled, asBlockSwitch), below: offWins},
		{name: "include", field: inclusions(&f.Include, &f.AlsoInclude), below: everyAllowList},
		{name: "exclude", field: list(&f.Exclude, asNameGuard), below: morePatterns},
	}
}

func (s *Server) rootsKeys() table {
	return table{
		{name: "enabled", field: one(&s.Roots, asBlockSwitch), below: onlyOff},
	}
}

func (s *Sandbox) keys() table {
	return table{
		{name: "enabled", field: one(&s.Disabled, asOptOut)},
		{name: "private_home", field: one(&s.PrivateHome, asOptIn)},
		{name: "read", field: list(&s.Read, asProjectPath)},
		{name: "write", field: list(&s.Write, asProjectPath)},
		{name: "hosts", field: allowList(&s.Hosts, asTrimmedText)},
		{name: "tcp", field: portsOrAny(&s.TCP, &s.AnyTCP)},
	}
}

func (s *Sampling) keys() table {
	return table{
		{name: "enabled", field: one(&s.Enabled, asOptIn), below: falseWins},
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
		{name: "enabled", field: one(&e.Disabled, asOptOut), below: trueWins},
		{name: "timeout", field: one(&e.Timeout, asTimeout), below: lowerWins},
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
		{name: "sandbox", field: optionalBlock(&p.Sandbox), check: p.sandboxFaults},
	}
}

func (r *Rule) keys() table {
	return table{
		{name: "tools", field: allowList(&r.Tools, asRuleGuard)},
		{name: "when", field: one(&r.When, asCondition)},
		{name: "rate", field: one(&r.Rate, asRate)},
		{name: "action", field: r.action()},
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
		{name: "agent_client_id", field: one(&o.AgentClientID, asValue)},
		{name: "audience", field: oneOrList(&o.Audiences, asValue)},
		{name: "audience_claim", field: one(&o.AudienceClaim, asText)},
		{name: "subject_claim", field: one(&o.SubjectClaim, asText)},
		{name: "name_claim", field: one(&o.NameClaim, asText)},
		{name: "other_issuers", field: list(&o.OtherIssuers, asValue)},
		{name: "jwks_url", field: one(&o.KeysURL, asValue)},
		{name: "tokeninfo_url", field: one(&o.TokenInfoURL, asValue)},
		{name: "scopes", field: list(&o.Scopes, asText)},
	}
}

func (c *Client) keys() table {
	return table{
		{name: "token", field: oneOrList(&c.Tokens, asCredential("token"))},
		{name: "claims", field: one(&c.Claims, asClaims)},
		{name: "servers", field: allowList(&c.Servers, asText)},
		{name: "approves_own_calls", field: one(&c.ApprovesOwnCalls, asOptIn)},
		{name: "tools", field: block(&c.Tools, c.toolKeys)},
		{name: "resources", field: block(&c.Resources, c.Resources.resourceKeys)},
		{name: "prompts", field: block(&c.Prompts, c.Prompts.promptKeys)},
	}
}

func (c *Client) toolKeys() table {
	return table{
		{name: "include", field: inclusions(&c.Tools.Include, &c.Tools.AlsoInclude)},
		{name: "exclude", field: list(&c.Tools.Exclude, asNameGuard)},
	}
}
