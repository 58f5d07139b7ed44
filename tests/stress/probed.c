// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Programs with sites in them, which end in every way, and never the worse for the sites. */
#include "module.h"
#include "session.h"
#include "target.h"

#include <signal.h>
#include <sys/wait.h>

#define THREADS 2
#define CALLS 20

enum ending {
	RETURNS,
	EXITS_IN_A_CALL,
	EXECS_IN_A_CALL,
	IS_KILLED,
	IS_ABANDONED,
	ENDINGS
};

static void *make_calls(void *unused)
{
	for (int i = 0; i < CALLS; i++)
		target_call(i == CALLS / 2 ? target_hold : NULL);
	return unused;
}

static void exit_now(void)
{
	_exit(0);
}

static void exec_now(void)
{
	execl("/bin/true", "true", NULL);
	abort();
}

static void run_program(int gate, enum ending ending)
{
	pthread_t threads[THREADS];
	char byte;

	assert_int_equal(read(gate, &byte, 1), 1);
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, make_calls, NULL), 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	if (ending == IS_KILLED)
		pause();
	target_call(ending == EXITS_IN_A_CALL ? exit_now :
		    ending == EXECS_IN_A_CALL ? exec_now :
						NULL);
	_exit(0);
}

static struct session probe_program(pid_t program)
{
	struct session session = session_open();

	session_setup(&session, 64 << 10, 64 << 10);
	persist(session_add(&session, .kind = DTP_UPROBE, .captures = EVERY_SITE_CAPTURE,
			    .user_bytes = 1024));
	for (enum site_kind kind = AT_ENTRY; kind <= AT_HOLD; kind++)
		persist(try_site(session.client, kind, .pid = program,
				 .captures = EVERY_SITE_CAPTURE));
	session_start(&session);
	return session;
}

static uint64_t holds_of(struct client *client)
{
	struct dtp_sync sync = { .size = sizeof(sync) };

	assert_int_equal(client_ioctl(client, DTP_IOC_SYNC, &sync), 0);
	return sync.holds;
}

static void assert_hits(struct client *client, uint64_t hits)
{
	struct dtp_counts counts = totals(client, 1);

	assert_int_equal(counts.delivered + counts.dropped, hits);
	assert_int_equal(holds_of(client), THREADS);
	tally_add(hits, hits);
	tally_add(holds, THREADS);
}

static void follow(struct session *session, pid_t program, enum ending ending)
{
	int status;

	while (!waitpid(program, &status, WNOHANG))
		session_serve(session, 100);
	assert_int_equal(status, 0);
	assert_hits(session->client, 2 * THREADS * CALLS + 1 + (ending == RETURNS));
	session_end(session, true);
}

/* One thread is held by then, and the other is anywhere. */
static void interrupt(struct session *session, pid_t program, enum ending ending)
{
	while (!holds_of(session->client))
		sleep_ns(20 * MS);
	if (ending == IS_KILLED)
		kill(program, SIGKILL);
	client_close(session->client);
	assert_int_equal(status_of(program), ending == IS_KILLED ? SIGKILL : 0);
}

void act_probed(void)
{
	for (enum ending ending = below(ENDINGS); carry_on(); ending = (ending + 1) % ENDINGS) {
		struct session session;
		pid_t program;
		int gate[2];

		assert_return_code(pipe(gate), errno);
		program = fork_child();
		if (!program)
			run_program(gate[0], ending);
		session = probe_program(program);
		assert_int_equal(write(gate[1], "", 1), 1);
		close(gate[0]);
		close(gate[1]);
		if (ending == IS_KILLED || ending == IS_ABANDONED)
			interrupt(&session, program, ending);
		else
			follow(&session, program, ending);
	}
}
