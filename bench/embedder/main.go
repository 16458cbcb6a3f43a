// Command embedder takes the turns of the library. It is built with the release, whose packages cannot be in one
// program with today's. Usage: embedder MOORING CONFIG TURN.
//
// Each line of its input is a kind of turn and a call's arguments, and it prints that turn's figure: for "together"
// the calls in a second, for "alone" a call's nanoseconds, and for "open" those until a new host has answered one.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/mooring/mooring/bench/turns"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/sdk"
)

func main() {
	turn := must(time.ParseDuration(os.Args[3]))
	var kept *host.Toolset
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		kind, text, _ := strings.Cut(requests.Text(), " ")
		call := func(tools *host.Toolset) {
			if must(tools.Call(context.Background(), tools.List()[0].Name, []byte(text))).IsError {
				log.Fatal("the call has failed")
			}
		}
		if kind == "open" {
			began := time.Now()
			h, tools := open()
			call(tools)
			fmt.Println(time.Since(began).Nanoseconds())
			h.Close()
			continue
		} else if kept == nil {
			_, kept = open() // Its plugins end with this process.
		}
		name, arguments := kept.List()[0].Name, []byte(text)
		again := func() { must(kept.Call(context.Background(), name, arguments)) }
		if call(kept); kind == "alone" {
			fmt.Println(turns.Alone(turn, again).Nanoseconds())
		} else {
			_, rate := turns.Together(turn, func(int) { again() })
			fmt.Println(rate)
		}
	}
}

func open() (*host.Host, *host.Toolset) {
	plugins := sdk.Bundle{}
	for _, name := range []string{"stdio", "streamablehttp"} {
		plugins[name] = sdk.Executable{Path: os.Args[1], Args: []string{"--mooring-plugin=" + name}}
	}
	h := must(host.Open(context.Background(), must(config.Load(os.Args[2])), host.Options{Plugins: plugins}))
	return h, must(h.NewRun(host.RunOptions{})).Tools()
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
