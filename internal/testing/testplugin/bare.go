package testplugin

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"

	"google.golang.org/grpc"

	pluginv1 "github.com/mooring/mooring/sdk/proto/mooring/plugin/v1"
	policyv1 "github.com/mooring/mooring/sdk/proto/mooring/policy/v1"
)

// serveBare serves Describe from the protos alone, as a plugin in another language would.
func serveBare(part string) {
	network, address := "unix", filepath.Join(os.Getenv("PLUGIN_UNIX_SOCKET_DIR"), "plugin")
	contract := &pluginv1.Contract{Kind: "auth", Version: 1}
	d := &pluginv1.DescribeResponse{Name: part, Version: "1", Contracts: []*pluginv1.Contract{contract}}
	switch part {
	case "tcp":
		network, address = "tcp", "127.0.0.1:0"
	case "newer":
		contract.Version = 2
		d.Contracts = append(d.Contracts, &pluginv1.Contract{Kind: "approval", Version: 1})
	case "default-limit":
		contract.Kind = "policy"
	case "nameless":
		d.Name = ""
	case "bad-schema":
		contract.SettingsSchema = `{"type": 7}`
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		log.Fatal(err)
	}
	server := grpc.NewServer()
	policyv1.RegisterPolicyServiceServer(server, allowing{})
	if part != "no-service" {
		pluginv1.RegisterPluginServiceServer(server, describer{description: d})
	}
	go func() { log.Fatal(server.Serve(listener)) }()
	fmt.Printf("1|1|%s|%s|grpc\n", network, listener.Addr())
	if part == "clings" {
		sleep()
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// allowing is a policy that has no objection.
type allowing struct {
	policyv1.UnimplementedPolicyServiceServer
}

func (allowing) CheckCall(context.Context, *policyv1.CheckCallRequest) (*policyv1.CheckCallResponse, error) {
	return &policyv1.CheckCallResponse{Verdict: &policyv1.Verdict{Action: policyv1.Action_ACTION_ALLOW}}, nil
}

func (allowing) CheckResult(context.Context, *policyv1.CheckResultRequest) (*policyv1.CheckResultResponse, error) {
	return &policyv1.CheckResultResponse{Verdict: &policyv1.Verdict{Action: policyv1.Action_ACTION_ALLOW}}, nil
}

type describer struct {
	pluginv1.UnimplementedPluginServiceServer
	description *pluginv1.DescribeResponse
}

func (d describer) Describe(context.Context, *pluginv1.DescribeRequest) (*pluginv1.DescribeResponse, error) {
	return d.description, nil
}
