#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# record --push, to a server of the test's own. Go's pprof reads what arrives.
# shellcheck source=tests/feed/lib.sh
. "$(dirname "$0")/../feed/lib.sh"

unset PROFCTL_PUSH_AUTH PROFCTL_PUSH_TENANT

# serve [CERTIFICATE-AND-KEY]: sets url.
serve() {
	python3 "$top/tests/host/ingest_server.py" "$@" 2>server.log &
	wait_for test -e port
	url=http${1:+s}://127.0.0.1:$(<port)
	touch requests
}

unsent() {
	find d -name '.*.unsent' | wc -l
}

has_unsent() {
	(($(unsent) >= $1))
}

has_requests() {
	(($(grep -c "^$1" requests) >= $2))
}

# What has arrived, by pprof.
arrived() {
	command -v go >/dev/null || skip 'go is not installed'
	run 0 go tool pprof -symbolize=none -sample_index=samples "$@" ./*.pb.gz
}

test_every_sample_arrives_once_with_its_labels() {
	local cgroup total
	serve
	cgroup=$(stat -c %i "$(findmnt -nt cgroup2 -o TARGET | head -1)" 2>/dev/null) || cgroup=
	scene 'speed 100' "$alpha cgroup=${cgroup:-0}" "$dd cpu=1"
	run 0 profctl record -F 100 --rotate 10s -d 30 --push "$url/prefix/" -o d
	total=$(taken err)
	assert_equal 0 "$(unsent)"
	assert_equal "$(wc -l <requests)" "$(grep -c '^200 /prefix/ingest profctl{host=.*} [0-9]* None None$' requests)"
	arrived -top
	assert_match " $total total" out
	assert_match "^ *$((total / 2)) .* in_alpha$" out
	arrived -raw
	assert_match "${cgroup:+cgroup:\[/\] }comm:\[alpha\] host:\[$(uname -n)\]$" out
	assert_no_match 'pid:' out
}

test_a_server_that_hangs_or_fails_costs_no_sample() {
	serve
	echo hang >answer
	scene 'speed 10' "$alpha"
	profctl record --rotate 5s --push "$url" -o d 2>log &
	wait_for has_requests hang 1
	wait_for has_unsent 4
	echo 503 >answer
	wait_for grep -q 'answers 503: so \\x1b\[31mit goes; the files wait' log
	rm answer
	wait_for grep -q 'pushing again' log
	kill $!
	run 0 wait $!
	assert_no_match 'dropped|missed' log
	arrived -top
	assert_match " $(taken log) total" out
}

test_the_next_run_sends_what_was_left_and_nothing_else() {
	local total
	serve
	scene 'speed 100' "$omega"
	run 0 profctl record --rotate 1h -d 5 -o d
	assert_file requests ''
	echo 307 >answer
	scene 'speed 100' "$alpha"
	run 0 profctl record -F 10 --rotate 10s -d 20 --push "$url" -o d
	total=$(taken err)
	assert_match "left for the next run with --push: $(unsent)$" err
	assert_no_match elsewhere requests
	rm answer
	scene 'speed 100' "$dd"
	run 0 profctl record -F 10 -d 10 --push "$url/ingest" -o d
	total=$((total + $(taken err)))
	arrived -top
	assert_match " $total total" out
	assert_no_match omega out
}

test_what_ages_out_or_is_refused_is_told() {
	serve
	echo 503 >answer
	scene 'speed 100' "$alpha"
	run 0 profctl record --rotate 10s --keep 10s -d 60 --push "$url" -o d
	assert_match "aged out before they could be pushed: $(grep -c '\.rec aged out' err)$" err
	assert_equal 1 "$(grep -c 'cannot push' err)"
	echo 400 >answer
	run 0 profctl record -d 1 --push "$url" -o d
	assert_match '\.rec will not be pushed: the server answers 400' err
	assert_equal 0 "$(unsent)"
}

test_tls_is_verified_and_credentials_come_from_a_file_or_the_environment() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test \
		-addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate 2>/dev/null
	cat certificate key >both
	serve both
	scene 'speed 100' "$alpha"
	echo 'me:secret' >auth
	run 0 profctl record -d 1 --push "$url" --push-auth auth -o d
	assert_match 'cannot push: .*certificate' err
	run 0 profctl record -d 1 --push "${url/127.0.0.1/localhost}" --push-ca certificate -o d
	assert_match 'cannot push: .*name' err
	assert_file requests ''
	run 0 profctl record -d 1 --push "$url" --push-auth auth --push-ca certificate -o d
	assert_match "^200 .* Basic $(printf me:secret | base64) None$" requests
	scene "$alpha pid=target"
	PROFCTL_PUSH_AUTH='Bearer t0ken' PROFCTL_PUSH_TENANT=team run 0 \
		profctl record -F 997 --push "$url" --push-ca certificate -o d -- sh -c 'env; sleep 0.1'
	assert_match '^200 .* Bearer t0ken team$' requests
	assert_no_match t0ken out
	arrived -raw
	assert_no_match 'sleep 0.1' out
}

# refused PATTERN ARGUMENT...: before anything is made or sent.
refused() {
	run 1 profctl record -d 1 -o d "${@:2}"
	assert_match "$1" err
	assert_no_match secret err
	test ! -e d
}

test_mistakes_are_refused_before_anything_is_sent() {
	serve
	scene "$alpha"
	refused 'takes a URL' --push "file://$PWD/requests"
	refused 'takes a URL' --push "${url#http://}"
	refused 'can read a command line' --push "${url/\/\////me:secret@}"
	refused 'cannot have a query' --push "$url/?key=secret"
	refused 'missing: .*No such file' --push "$url" --push-auth missing
	refused 'missing: .*No such file' --push "$url" --push-ca missing
	PROFCTL_PUSH_AUTH=secret refused 'USER:PASSWORD' --push "$url"
	PROFCTL_PUSH_AUTH=$'Bearer secret\nX: y' refused 'one line' --push "$url"
	# This reaches the same server, but is not known to be the loopback address.
	PROFCTL_PUSH_AUTH=me:secret refused 'not sent in the clear' --push "http://[::ffff:127.0.0.1]:$(<port)"
	run 2 profctl record --push-ca certificate
	assert_file requests ''
}

run_tests
