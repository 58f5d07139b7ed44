/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Where a file's functions and their split-off parts lie, by its symbols and its CFI. */
#ifndef PROFCTL_PROVIDERS_CODE_CODE_MAP_H
#define PROFCTL_PROVIDERS_CODE_CODE_MAP_H

#include "base/arena.h"
#include "base/table.h"
#include "binary/symbols.h"
#include "providers/code/linkage.h"

/* Addresses here are the linker's. */
struct code_piece {
	uint64_t start, end;
	uint64_t next_described; /* the start of the piece whose FDE follows this one's, or 0 */
	const char *stub_for; /* the symbol, if it is in the PLT */
	bool is_named, is_unsized, is_go;
	bool is_fragment; /* its name says that it was moved out of a function */
	bool is_setjmp;
	bool has_landing_pads; /* code that only an exception or a panic leads to */
	bool encloses_another;
};

struct code_pieces {
	struct code_piece *items; /* by address */
	size_t count, capacity;
};

struct code_map {
	struct linkage *linkage;
	struct frame_table *frames;
	struct code_pieces named;
	struct names stubs, dynamic; /* by symbol, to addresses */
	struct call_guess *calls; /* by target; read when first needed */
	size_t call_count, call_capacity;
	bool has_calls;
	struct arena arena;
};

void code_map_init(struct code_map *map, struct linkage *linkage);
void code_map_deinit(struct code_map *map);

/* In order of address. */
void code_map_add(struct code_map *map, const struct function_names *names, bool is_go);

bool code_map_find(const struct code_map *map, uint64_t address, struct code_piece *piece);

bool symbol_is_fragment(const char *symbol);

enum frame_state {
	FRAME_UNKNOWN,
	FRAME_NONE, /* the stack is as a call leaves it */
	FRAME_BUILT,
};

enum frame_state code_map_frame(const struct code_map *map, uint64_t address);

/* These give 0 if there is none. */
uint64_t code_map_export(const struct code_map *map, const char *symbol);
uint64_t code_map_stub(const struct code_map *map, const char *symbol);

/* Bytes that look like a call. Only a walk of their function can tell if they are one. */
struct call_guess {
	uint64_t target, address;
};

/* The target is a function, a stub or a GOT slot. Returns how many there are. */
size_t code_map_calls(struct code_map *map, uint64_t target, const struct call_guess **first);

#endif
