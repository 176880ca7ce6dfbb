package rail

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Method identifies a method of Rail.
type Method string

// The calls that can be intercepted.
const (
	MethodAuthorize Method = "authorize"
	MethodLookup    Method = "lookup"
	MethodCapture   Method = "capture"
	MethodVoid      Method = "void"
	MethodRefund    Method = "refund"
)

// CallFunc performs one call on a rail.
type CallFunc func(context.Context, Charge) (Payment, error)

// Interceptor wraps a rail call, to simulate a network. It may call send immediately, later, twice or never.
type Interceptor func(ctx context.Context, method Method, charge Charge, send CallFunc) (Payment, error)

// Intercept returns a Rail that passes every call on rail through interceptor.
func Intercept(rail Rail, interceptor Interceptor) Rail {
	return interceptedRail{Rail: rail, interceptor: interceptor}
}

type interceptedRail struct {
	Rail
	interceptor Interceptor
}

func (i interceptedRail) Authorize(ctx context.Context, charge Charge) (Payment, error) {
	return i.interceptor(ctx, MethodAuthorize, charge, i.Rail.Authorize)
}

func (i interceptedRail) Lookup(ctx context.Context, charge Charge) (Payment, error) {
	return i.interceptor(ctx, MethodLookup, charge, i.Rail.Lookup)
}

func (i interceptedRail) Capture(ctx context.Context, charge Charge) (Payment, error) {
	return i.interceptor(ctx, MethodCapture, charge, i.Rail.Capture)
}

func (i interceptedRail) Void(ctx context.Context, charge Charge) (Payment, error) {
	return i.interceptor(ctx, MethodVoid, charge, i.Rail.Void)
}

func (i interceptedRail) Refund(ctx context.Context, charge Charge) (Payment, error) {
	return i.interceptor(ctx, MethodRefund, charge, i.Rail.Refund)
}

const (
	faultLoseRequest = "lose_request"
	faultLoseReply   = "lose_reply"
	faultDecline     = "decline"

	// injectedFaultCacheSize bounds the cache of faults already injected. An evicted fault can be injected again.
	injectedFaultCacheSize = 4096
)

var errInjected = errors.New("injected fault")

// WithFaults returns s with the faults in entries, such as "authorize=lose_reply", for testing an agent's error
// handling. Each fault affects the first matching call of every charge.
func (s *Simulator) WithFaults(entries []string) (Rail, error) {
	faults := map[Method]string{}
	for _, entry := range entries {
		name, fault, _ := strings.Cut(entry, "=")
		method := Method(name)
		isLoss := (fault == faultLoseRequest || fault == faultLoseReply) &&
			slices.Contains([]Method{MethodAuthorize, MethodLookup, MethodCapture, MethodVoid, MethodRefund}, method)
		if isDecline := method == MethodAuthorize && fault == faultDecline; !isLoss && !isDecline {
			return nil, fmt.Errorf("%q is not a valid fault: use authorize=decline, or one of authorize, lookup, capture, void "+
				"and refund followed by =lose_request or =lose_reply", entry)
		}
		faults[method] = fault
	}
	injected, err := lru.New[string, bool](injectedFaultCacheSize)
	if err != nil {
		return nil, err
	}
	return Intercept(s, func(ctx context.Context, method Method, charge Charge, send CallFunc) (Payment, error) {
		fault := faults[method]
		if fault == "" {
			return send(ctx, charge)
		}
		if alreadyInjected, _ := injected.ContainsOrAdd(string(method)+charge.ID, true); alreadyInjected {
			return send(ctx, charge)
		}
		switch fault {
		case faultDecline:
			return s.upsertPayment(ctx, charge, Declined, "DO NOTHING")
		case faultLoseReply:
			_, err := send(ctx, charge)
			return Payment{}, errors.Join(errInjected, err)
		default:
			return Payment{}, errInjected
		}
	}), nil
}
