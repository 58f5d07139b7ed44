// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The sites of return probes. A function that ends in a tail call returns when its callee does, so
 * the callee's exits are watched as well. Where the callee is unknown, what is watched is the
 * instruction after each call of the function.
 */
#include "providers/catalog_state.h"

#include <string.h>

#include "binary/cfi/arch.h"

/* That one function's tail calls are followed through. */
#define MAX_CALLEES 128

/* On whose behalf sites are wanted. */
struct request {
	struct catalog *catalog;
	struct subject *subject;
	struct process_file *file;
	struct interest *interest; /* NULL if no return depends on them */
	const struct user_probe *probe;
	struct watched_function *callees[MAX_CALLEES];
	size_t callee_count;
	bool has_unknown_callee;
};

static void *find_or_add(struct catalog *catalog, struct table *table,
			 const struct process_file *file, uint64_t address, size_t size)
{
	const uint64_t words[] = { (uintptr_t)file, address };
	struct table_key key = table_key(words, 2);
	uint64_t *value = table_find(table, &key) ?: table_add(table, &key);

	*value = *value ?: (uintptr_t)arena_alloc(&catalog->arena, size);
	return (void *)(uintptr_t)*value;
}

static struct watch *watch_of(const struct request *request, uint64_t address)
{
	return find_or_add(request->catalog, &request->catalog->watches, request->file, address,
			   sizeof(struct watch));
}

static struct watched_function *function_at(const struct request *request, uint64_t start)
{
	struct watched_function *function =
		find_or_add(request->catalog, &request->catalog->watched_functions, request->file,
			    start, sizeof(*function));

	if (!function->routine)
		function->routine = routine_read(points_code(request->file->points), start);
	return function;
}

static void add_interest(struct catalog *catalog, struct listing *listing,
			 struct interest *interest)
{
	size_t count = listing->interest_count;

	if (interest && (!count || listing->interests[count - 1] != interest))
		*arena_append(&catalog->arena, listing->interests, listing->interest_count) =
			interest;
}

static void plan_fetches(struct point_argument *arguments)
{
	const struct dtp_fetch sp = { .base = DTP_REG(ARCH_SP) };
	const struct dtp_fetch link = { .base = DTP_REG(ARCH_RETURN) };
	const struct dtp_fetch top = { .base = sp.base, .load_bytes = WORD };
	const struct dtp_fetch popped = { .base = sp.base, .offset = -WORD, .load_bytes = WORD };

	arguments[WATCH_SP].fetch = sp;
	arguments[WATCH_VALUE].fetch = (struct dtp_fetch){ .base = DTP_REG(ARCH_RESULT) };
	arguments[WATCH_RETURN_ADDRESS].fetch = ARCH_IS_X86 ? top : link;
	arguments[WATCH_LAST_RETURN].fetch = ARCH_IS_X86 ? popped : link;
}

static struct watch *add_watch(const struct request *request, uint64_t address)
{
	struct watch *watch = watch_of(request, address);
	struct catalog *catalog = request->catalog;

	if (!watch->listing) {
		watch->listing = arena_alloc(&catalog->arena, sizeof(*watch->listing));
		watch->point = points_bare(request->file->points, address);
		watch->point.arguments = watch->arguments;
		watch->point.argument_count = WATCH_ARGUMENTS;
		plan_fetches(watch->arguments);
		catalog_queue(catalog, &catalog->exits, request->file, watch->listing,
			      (struct site){ .probe = request->probe,
					     .point = &watch->point,
					     .watch = watch });
	}
	add_interest(catalog, watch->listing, request->interest);
	return watch;
}

static struct watch *watch_exit(const struct request *request, struct watched_function *function,
				const struct routine_exit *exit)
{
	struct watch *watch = add_watch(request, exit->address);

	watch->function = function;
	watch->exit = exit;
	watch->arguments[WATCH_DESTINATION].fetch = exit->destination;
	return watch;
}

static const char *obstacle_of(const struct request *request,
			       const struct watched_function *function)
{
	const struct routine *routine = function->routine;

	for (size_t i = 0; i < routine->exit_count; i++) {
		const struct watch *watch = watch_of(request, routine->exits[i].address);

		if (watch->exit && watch->function != function)
			return "shares its code with another function";
	}
	return routine->obstacle;
}

static bool has_restart(const struct routine *routine, bool only_conditional)
{
	for (size_t i = 0; i < routine->exit_count; i++)
		if (routine->exits[i].kind == EXIT_RESTART &&
		    (routine->exits[i].is_conditional || !only_conditional))
			return true;
	return false;
}

/* That a conditional jump was not taken shows only at the function's next exit. */
static void watch_start(const struct request *request, struct watched_function *function)
{
	const struct routine *routine = function->routine;
	bool needs_all = has_restart(routine, true);

	add_watch(request, routine->start)->started = function;
	for (size_t i = 0; i < routine->exit_count; i++)
		if (needs_all || routine->exits[i].kind == EXIT_RESTART)
			watch_exit(request, function, &routine->exits[i]);
}

/* Returns false if the callee cannot be watched. */
static bool add_callee(struct request *request, const struct routine_exit *exit)
{
	struct watched_function *callee = exit->callee ? function_at(request, exit->callee) : NULL;
	size_t i = 0;

	if (!callee || obstacle_of(request, callee))
		return false;
	while (i < request->callee_count && request->callees[i] != callee)
		i++;
	if (i == MAX_CALLEES)
		return false;
	request->callees[i] = callee;
	request->callee_count += i == request->callee_count;
	if (exit->target == exit->callee)
		watch_start(request, callee);
	return true;
}

static void watch_exits(struct request *request, struct watched_function *function)
{
	const struct routine *routine = function->routine;

	for (const struct routine_exit *exit = routine->exits;
	     exit < routine->exits + routine->exit_count; exit++) {
		struct watch *watch;

		if (exit->kind == EXIT_RESTART)
			continue;
		watch = watch_exit(request, function, exit);
		watch->leads_away = exit->kind != EXIT_RETURN && !add_callee(request, exit);
		request->has_unknown_callee |= watch->leads_away;
	}
}

static void watch_landings(const struct request *request, uint64_t target)
{
	struct code_map *code = points_code(request->file->points);
	const struct call_guess *guesses;
	size_t count = code_map_calls(code, target, &guesses);

	for (size_t i = 0; i < count; i++) {
		const struct routine *caller;
		struct code_piece piece;

		if (!code_map_find(code, guesses[i].address, &piece))
			continue;
		caller = function_at(request, piece.start)->routine;
		for (size_t j = 0; j < caller->call_count; j++)
			if (caller->calls[j].address == guesses[i].address)
				add_watch(request, caller->calls[j].landing)->is_landing = true;
	}
}

static void watch_importers(struct request *request, const char *symbol)
{
	struct process_files *files = &request->subject->files;

	for (size_t i = 0; i < files->count; i++) {
		struct points *points;
		uint64_t slot;

		request->file = files->items[i];
		points = request->file->binary ? process_file_points(request->file) : NULL;
		if (!points || points_obstacle(points) || !points_links_to(points, symbol, &slot))
			continue;
		watch_landings(request, code_map_stub(points_code(points), symbol));
		watch_landings(request, slot);
	}
}

static void watch_callers(struct request *request, const struct point *point)
{
	struct point_list all = points_of_functions(request->file->points);
	const struct code_map *code = points_code(request->file->points);
	const struct point *alias = point;

	watch_landings(request, point->address);
	while (alias > all.items && alias[-1].offset == point->offset)
		alias--;
	for (; alias < all.items + all.count && alias->offset == point->offset; alias++)
		if (alias->kind == POINT_RETURN &&
		    code_map_export(code, alias->symbol) == point->address)
			watch_importers(request, alias->symbol);
}

const char *catalog_return_obstacle(struct catalog *catalog, struct process_file *file,
				    const struct point *point)
{
	struct request request = { .catalog = catalog, .file = file };

	return obstacle_of(&request, function_at(&request, point->address));
}

void catalog_watch_return(struct catalog *catalog, struct subject *subject,
			  struct process_file *file, const struct listing *listing,
			  const struct point *point)
{
	struct request request = { catalog,
				   subject,
				   file,
				   .interest = listing->interests[listing->interest_count - 1],
				   .probe = &listing->probe,
				   .callee_count = 1 };
	struct watched_function *function = function_at(&request, point->address);

	if (listing->interest_count == 1)
		*arena_append(&catalog->arena, function->probes, function->probe_count) =
			(struct return_probe){ &listing->probe, point };
	request.callees[0] = function;
	for (size_t i = 0; i < request.callee_count; i++)
		watch_exits(&request, request.callees[i]);
	if (!request.has_unknown_callee)
		return;
	add_interest(catalog, &catalog->roaming, request.interest);
	watch_callers(&request, point);
}

const struct point *catalog_watch_entry(struct catalog *catalog, struct process_file *file,
					const struct listing *listing, const struct point *point)
{
	struct request request = { .catalog = catalog, .file = file, .probe = &listing->probe };
	struct watched_function *function = function_at(&request, point->address);
	struct point_argument *arguments;
	struct point *copy;

	if (!has_restart(function->routine, false) || obstacle_of(&request, function))
		return point;
	watch_start(&request, function);
	arguments = arena_alloc(&catalog->arena, (ENTRY_SP + 1) * sizeof(*arguments));
	memcpy(arguments, point->arguments, ENTRY_SP * sizeof(*arguments));
	arguments[ENTRY_SP].fetch.base = DTP_REG(ARCH_SP);
	copy = arena_alloc(&catalog->arena, sizeof(*copy));
	*copy = *point;
	copy->arguments = arguments;
	copy->argument_count = ENTRY_SP + 1;
	return copy;
}
