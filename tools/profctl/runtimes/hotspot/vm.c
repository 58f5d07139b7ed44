// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtimes/hotspot/vm.h"

#include "binary/cfi/arch.h"

#define MAX_ENTRIES 4096
#define MAX_NAME_BYTES 48
#define MAX_SEGMENT_SHIFT 12

/* The exported variables that describe a table. */
enum {
	TABLE,
	STRIDE,
	TYPE_NAME,
	VALUE,
	FIELD_NAME,
	ADDRESS,
	TABLE_VARIABLES
};

static const char *const variables[][TABLE_VARIABLES] = {
	{ "gHotSpotVMStructs", "gHotSpotVMStructEntryArrayStride",
	  "gHotSpotVMStructEntryTypeNameOffset", "gHotSpotVMStructEntryOffsetOffset",
	  "gHotSpotVMStructEntryFieldNameOffset", "gHotSpotVMStructEntryAddressOffset" },
	{ "gHotSpotVMTypes", "gHotSpotVMTypeEntryArrayStride", "gHotSpotVMTypeEntryTypeNameOffset",
	  "gHotSpotVMTypeEntrySizeOffset" },
};

struct vm_tables {
	uint64_t addresses[ARRAY_SIZE(variables)][TABLE_VARIABLES];
};

enum versions {
	V17 = 1,
	V21 = 2,
	V25 = 4,
	OLD = V17 | V21,
	ALL = OLD | V25
};

#define AT(member) offsetof(struct vm_offsets, member)

/* With no field, it is the type's size that is wanted. */
static const struct wanted {
	const char *type, *field;
	size_t member;
	enum versions versions;
} wanted[] = {
	{ "Abstract_VM_Version", "_vm_major_version", AT(version), ALL },
	{ "CodeBlob", "_code_begin", AT(code_start), OLD },
	{ "CodeBlob", "_code_end", AT(code_end), OLD },
	{ "CodeBlob", "_code_offset", AT(code_start), V25 },
	{ "CodeBlob", "_data_offset", AT(code_end), V25 },
	{ "CodeBlob", "_frame_complete_offset", AT(frame_complete), ALL },
	{ "CodeBlob", "_frame_size", AT(frame_words), ALL },
	{ "CodeBlob", "_mutable_data", AT(mutable_data), V25 },
	{ "CodeBlob", "_name", AT(blob_name), ALL },
	{ "CodeBlob", "_relocation_size", AT(metadata), V25 },
	{ "CodeBlob", "_size", AT(blob_size), ALL },
	{ "CodeCache", "_heaps", AT(heaps), ALL },
	{ "CodeHeap", "_log2_segment_size", AT(heap_shift), ALL },
	{ "CodeHeap", "_memory", AT(heap_memory), ALL },
	{ "CodeHeap", "_segmap", AT(heap_map), ALL },
	{ "CompiledMethod", "_deopt_handler_begin", AT(deopt_handler), OLD },
	{ "CompiledMethod", "_deopt_mh_handler_begin", AT(deopt_mh_handler), OLD },
	{ "CompiledMethod", "_method", AT(method), OLD },
	{ "CompiledMethod", "_scopes_data_begin", AT(scopes), OLD },
	{ "ConstMethod", "", AT(const_method_bytes), ALL },
	{ "ConstMethod", "_code_size", AT(bytecode_size), ALL },
	{ "ConstMethod", "_constants", AT(pool), ALL },
	{ "ConstMethod", "_flags", AT(method_flags), V17 },
	{ "ConstMethod", "_flags._flags", AT(method_flags), V21 | V25 },
	{ "ConstMethod", "_name_index", AT(name_index), ALL },
	{ "ConstantPool", "", AT(pool_bytes), ALL },
	{ "ConstantPool", "_pool_holder", AT(pool_class), ALL },
	{ "ConstantPool", "_source_file_name_index", AT(source_index), ALL },
	{ "GrowableArray<int>", "_data", AT(array_items), ALL },
	{ "GrowableArrayBase", "_len", AT(array_length), ALL },
	{ "HeapBlock", "", AT(block_bytes), ALL },
	{ "HeapBlock::Header", "_used", AT(block_is_used), ALL },
	{ "Klass", "_name", AT(class_name), ALL },
	{ "Method", "_constMethod", AT(const_method), ALL },
	{ "PcDesc", "", AT(point_bytes), ALL },
	{ "PcDesc", "_pc_offset", AT(point_pc), ALL },
	{ "PcDesc", "_scope_decode_offset", AT(point_scope), ALL },
	{ "StubRoutines", "_call_stub_return_address", AT(call_stub_return), ALL },
	{ "Symbol", "_body", AT(symbol_text), ALL },
	{ "Symbol", "_hash_and_refcount", AT(symbol_hash), ALL },
	{ "Symbol", "_length", AT(symbol_length), ALL },
	{ "VirtualSpace", "_high_boundary", AT(space_end), ALL },
	{ "VirtualSpace", "_low_boundary", AT(space_start), ALL },
	{ "nmethod", "_compile_id", AT(compile_id), ALL },
	{ "nmethod", "_deopt_handler_offset", AT(deopt_handler), V25 },
	{ "nmethod", "_deopt_mh_handler_offset", AT(deopt_mh_handler), V25 },
	{ "nmethod", "_dependencies_offset", AT(points_end), OLD },
	{ "nmethod", "_exception_offset", AT(handlers), ALL },
	{ "nmethod", "_immutable_data", AT(immutable_data), V25 },
	{ "nmethod", "_metadata_offset", AT(metadata), OLD },
	{ "nmethod", "_method", AT(method), V25 },
	{ "nmethod", "_orig_pc_offset", AT(original_pc), ALL },
	{ "nmethod", "_scopes_data_offset", AT(scopes), V25 },
	{ "nmethod", "_scopes_pcs_offset", AT(points), ALL },
	{ "nmethod", "_stub_offset", AT(call_stubs), ALL },
	{ "nmethod", "_verified_entry_offset", AT(entry), V25 },
	{ "nmethod", "_verified_entry_point", AT(entry), OLD },
};

struct findings {
	uint64_t values[ARRAY_SIZE(wanted)];
	bool is_found[ARRAY_SIZE(wanted)];
};

struct error *vm_open(struct runtime_file *file, void **build, struct walk_plan *plan)
{
	struct vm_tables *tables = *build = xcalloc(1, sizeof(*tables));

	(void)plan;
	if (!ARCH_IS_X86)
		return error_create("they are supported only on x86-64");
	for (size_t table = 0; table < ARRAY_SIZE(variables); table++) {
		for (size_t i = 0; i < TABLE_VARIABLES && variables[table][i]; i++) {
			tables->addresses[table][i] =
				runtime_file_address(file, variables[table][i]);
			if (!tables->addresses[table][i])
				return error_create("it does not export %s", variables[table][i]);
		}
	}
	return NULL;
}

uint64_t vm_number(struct runtime_sample *sample, uint64_t address, size_t size)
{
	uint64_t number = 0;

	return sample_read(sample, address, &number, size) ? number : 0;
}

uint64_t vm_field(const struct vm_object *object, uint64_t offset, size_t size)
{
	struct reader reader = reader_of(object->bytes, sizeof(object->bytes));

	reader_skip(&reader, offset);
	return read_unsigned(&reader, size);
}

/* A byte of 192 or more is followed by another, which counts 64 times as much. */
uint32_t vm_unpack(const struct vm *vm, struct reader *reader)
{
	const uint32_t lowest = vm->version > 17; /* later ones leave the zero byte unused */
	uint32_t number = 0, byte = 192;

	for (int shift = 0; shift <= 24 && byte >= 192; shift += 6) {
		byte = read_unsigned(reader, 1);
		number += (byte - lowest) << shift;
	}
	return number;
}

static void read_name(struct runtime_sample *sample, uint64_t address, char name[MAX_NAME_BYTES])
{
	if (!sample_read(sample, address, name, MAX_NAME_BYTES))
		name[0] = '\0';
	name[MAX_NAME_BYTES - 1] = '\0';
}

static void note_entry(struct runtime_sample *sample, const uint64_t *table,
		       const struct vm_object *entry, const char *type, struct findings *findings)
{
	char field[MAX_NAME_BYTES] = "";

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		if (strcmp(wanted[i].type, type) != 0 || !*wanted[i].field != !table[FIELD_NAME])
			continue;
		if (table[FIELD_NAME] && !*field)
			read_name(sample, vm_field(entry, table[FIELD_NAME], WORD), field);
		if (strcmp(wanted[i].field, field) != 0)
			continue;
		findings->is_found[i] = true;
		findings->values[i] = vm_field(entry, table[VALUE], WORD);
		if (table[ADDRESS] && !findings->values[i])
			findings->values[i] = vm_field(entry, table[ADDRESS], WORD);
	}
}

static void search_table(struct runtime_sample *sample, const uint64_t *addresses,
			 struct findings *findings)
{
	uint64_t table[TABLE_VARIABLES] = {}, last_name = 0;
	char type[MAX_NAME_BYTES];
	struct vm_object entry = {};

	for (size_t i = 0; i < TABLE_VARIABLES && addresses[i]; i++)
		table[i] = sample_read_pointer(sample, sample->process->bias + addresses[i]);
	for (size_t i = 0; i < MAX_ENTRIES && table[STRIDE] <= sizeof(entry); i++) {
		uint64_t name;

		if (!sample_read(sample, table[TABLE] + i * table[STRIDE], &entry, table[STRIDE]))
			return;
		name = vm_field(&entry, table[TYPE_NAME], WORD);
		if (!name)
			return;
		if (name != last_name)
			read_name(sample, name, type);
		last_name = name;
		note_entry(sample, table, &entry, type, findings);
	}
}

static bool read_heaps(struct runtime_sample *sample, struct vm *vm)
{
	const struct vm_offsets *at = &vm->at;
	uint64_t array = sample_read_pointer(sample, at->heaps);
	uint64_t count = vm_number(sample, array + at->array_length, 4);
	uint64_t items = sample_read_pointer(sample, array + at->array_items);
	struct vm_object heap;

	for (size_t i = 0; i < count; i++) {
		if (i == MAX_CODE_HEAPS ||
		    !sample_read(sample, sample_read_pointer(sample, items + i * WORD), &heap,
				 sizeof(heap)) ||
		    vm_field(&heap, at->heap_shift, 4) > MAX_SEGMENT_SHIFT)
			return false;
		vm->heaps[i] = (struct code_heap){
			vm_field(&heap, at->heap_memory + at->space_start, WORD),
			vm_field(&heap, at->heap_memory + at->space_end, WORD),
			vm_field(&heap, at->heap_map + at->space_start, WORD),
			vm_field(&heap, at->heap_shift, 4),
		};
	}
	return count;
}

const char *vm_read(struct runtime_sample *sample, struct vm *vm)
{
	const struct vm_tables *tables = sample->build;
	struct findings findings = {};
	enum versions version;

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		search_table(sample, tables->addresses[i], &findings);
	*vm = (struct vm){ .version = vm_number(sample, findings.values[0], 4) };
	if (!vm->version)
		return "its version cannot be read from its memory";
	version = vm->version == 17 ? V17 : vm->version == 21 ? V21 : vm->version == 25 ? V25 : 0;
	if (!version)
		return "only versions 17, 21 and 25 are supported";
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		if (!(wanted[i].versions & version))
			continue;
		if (!findings.is_found[i])
			return "it does not publish all the offsets that are needed";
		memcpy((char *)&vm->at + wanted[i].member, &findings.values[i], sizeof(uint64_t));
	}
	vm->call_stub_return = sample_read_pointer(sample, vm->at.call_stub_return);
	if (!read_heaps(sample, vm) || !vm_heap_of(vm, vm->call_stub_return))
		return "its code cache cannot be found";
	return NULL;
}

const struct code_heap *vm_heap_of(const struct vm *vm, uint64_t address)
{
	for (size_t i = 0; i < MAX_CODE_HEAPS; i++)
		if (address >= vm->heaps[i].start && address < vm->heaps[i].end)
			return &vm->heaps[i];
	return NULL;
}
