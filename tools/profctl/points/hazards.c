// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "points/hazards.h"

#include <string.h>

#include "base/memory.h"
#include "object/go_table.h"

/* In these lists, a final * stands for any ending. */
#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static bool is_listed(const char *name, const char *const *list)
{
	for (; list && *list; list++) {
		size_t length;

		if (**list != *name)
			continue;
		length = strcspn(*list, "*");
		if (!strncmp(name, *list, length) && ((*list)[length] || !name[length]))
			return true;
	}
	return false;
}

/* Without their leading underscores, of which each C library has its own number. */
static const struct {
	const char *reason;
	const char *const *names;
} function_hazards[] = {
	{ "returns twice", NAMES("setjmp", "sigsetjmp", "sigsetjmp_cancel", "vfork", "libc_vfork",
				 "getcontext", "savectx") },
	{ "switches stacks",
	  NAMES("clone", "clone2", "clone3", "swapcontext", "setcontext", "jump_fcontext",
		"ontop_fcontext", "co_switch", "co_swap", "coctx_swap", "coroutine_transfer",
		"coro_transfer", "slp_switch", "morestack*") },
	{ "looks at its return address",
	  NAMES("dlopen", "dlmopen", "dlsym", "dlvsym", "dl_iterate_phdr", "libc_dlopen_mode",
		"mcount", "fentry__", "dl_mcount_wrapper*", "x86.get_pc_thunk.*") },
	{ "unwinds the stack",
	  NAMES("backtrace", "Unwind_*", "unw_*", "Ux86_64_getcontext*", "cxa_throw", "cxa_rethrow",
		"pthread_exit", "thrd_exit", "pthread_unwind*") },
};

const char *hazard_of_function(const char *symbol)
{
	symbol += strspn(symbol, "_");
	for (size_t i = 0; i < ARRAY_SIZE(function_hazards); i++)
		if (is_listed(symbol, function_hazards[i].names))
			return function_hazards[i].reason;
	return NULL;
}

bool is_never_called(const char *symbol)
{
	return is_listed(
		symbol, NAMES("_start", "_dl_start_user", "_dlstart", "__restore", "__restore_rt",
			      "__kernel_rt_sigreturn", "__kernel_sigreturn", "_dl_runtime_resolve*",
			      "_dl_runtime_profile*", "__start_context", "__startcontext",
			      "thread_start", "__x86_indirect_thunk*", "__x86_return_thunk",
			      "__llvm_retpoline_*", "_rt0_*", "runtime.rt0_go*", "runtime.goexit",
			      "runtime.goexit.abi0", "runtime.sigreturn*"));
}

struct file_hazard {
	const char *reason;
	const char *const *anywhere;
	/* libc and libgcc_s define these, which does no harm until another file calls them. */
	const char *const *imported;
	const char *const *linked_in; /* defined in a program */
	const char *constant; /* gives away a stripped copy of the language's runtime */
};

static const struct file_hazard file_hazards[] = {
	{
		.reason = "uses Rust panics",
		.anywhere = NAMES("rust_eh_personality", "rust_panic", "__rust_start_panic"),
		.constant = "RUST_BACKTRACE",
	},
	{
		.reason = "uses C++ exceptions",
		.anywhere = NAMES("__cxa_throw", "__cxa_rethrow", "__cxa_begin_catch",
				  "__gxx_personality_v0"),
		.imported = NAMES("_Unwind_RaiseException"),
		.constant = "N10__cxxabiv1",
	},
	{
		.reason = "switches stacks (coroutines)",
		.anywhere = NAMES("jump_fcontext", "make_fcontext", "co_switch", "co_swap",
				  "coctx_swap", "coroutine_transfer", "coro_transfer", "slp_switch",
				  "PyInit__greenlet", "rb_fiber_resume", "mco_resume", "aco_resume",
				  "libucontext_swapcontext", "__splitstack_makecontext"),
		.imported = NAMES("swapcontext", "makecontext", "setcontext"),
		.linked_in = NAMES("swapcontext", "makecontext"),
	},
};

static bool has_symbol(const struct linkage *linkage, const struct symbol_table *table,
		       const struct file_hazard *hazard)
{
	const char *name;
	GElf_Sym symbol;

	for (size_t i = 0; (name = symbol_table_get(table, i, &symbol)); i++) {
		bool is_import = symbol.st_shndx == SHN_UNDEF;

		/* Nothing is linked in to satisfy a weak reference. */
		if (is_import && GELF_ST_BIND(symbol.st_info) == STB_WEAK)
			continue;
		if (is_listed(name, hazard->anywhere) ||
		    (is_import && is_listed(name, hazard->imported)) ||
		    (linkage->is_program && is_listed(name, hazard->linked_in)))
			return true;
	}
	return false;
}

static bool has_constant(Elf *elf, const char *constant)
{
	struct span constants;

	if (!constant || !section_by_name(elf, ".gcc_except_table"))
		return false;
	constants = span_of_section(elf, ".rodata");
	return constants.size &&
	       memmem(constants.bytes, constants.size, constant, strlen(constant));
}

const char *hazard_of_file(const struct linkage *linkage)
{
	Elf *elf = object_elf(linkage->object);
	struct go_table go;

	go_table_init(&go, elf);
	if (go.is_go)
		return "is a Go program, whose stacks move";
	for (size_t i = 0; i < ARRAY_SIZE(file_hazards); i++) {
		const struct file_hazard *hazard = &file_hazards[i];

		if (has_symbol(linkage, &linkage->dynamic, hazard) ||
		    has_symbol(linkage, &linkage->full, hazard) ||
		    has_constant(elf, hazard->constant))
			return hazard->reason;
	}
	return NULL;
}
