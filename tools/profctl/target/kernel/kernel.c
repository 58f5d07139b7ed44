// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/kernel/kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"
#include "base/pacer.h"
#include "base/units.h"
#include "target/kernel/layout.h"

/*
 * The kernel's own text never changes, so there, and where nothing is known, the key is the
 * address. Any other key is a tag that no address has, an image's id, and an offset in the image.
 */
#define KEY_TAG UINT64_C(0x80)
#define KEY_TAG_SHIFT 56
#define KEY_ID_SHIFT 32

struct kernel_symbols {
	uint64_t passing_keys;
	char *proc;
	struct layout layout;
	struct pacer refreshes;
};

struct kernel_symbols *kernel_symbols_create(const char *proc)
{
	struct kernel_symbols *symbols = xcalloc(1, sizeof(*symbols));

	symbols->proc = xstrdup(proc);
	symbols->layout.proc = symbols->proc;
	return symbols;
}

void kernel_symbols_destroy(struct kernel_symbols *symbols)
{
	if (!symbols)
		return;
	layout_deinit(&symbols->layout);
	free(symbols->proc);
	free(symbols);
}

static struct error *explain_hidden_addresses(const char *proc)
{
	char *path = xasprintf("%s/sys/kernel/kptr_restrict", proc);
	FILE *file = fopen(path, "re");
	int level = file ? fgetc(file) : EOF;

	if (file)
		fclose(file);
	free(path);
	if (level == '2')
		return error_create(
			"kernel.kptr_restrict=2 hides their addresses from everyone; run 'sudo sysctl kernel.kptr_restrict=1'");
	if (level == '0' || level == '1')
		return error_create(
			"with kernel.kptr_restrict=%c, /proc/kallsyms hides their addresses from those without CAP_SYSLOG; run profctl with sudo, or add that capability",
			level);
	return error_create("/proc/kallsyms shows no addresses; see sysctl kernel.kptr_restrict");
}

struct error *kernel_symbols_load(struct kernel_symbols *symbols)
{
	struct error *error = layout_load(&symbols->layout);

	if (!error && !symbols->layout.readable)
		error = explain_hidden_addresses(symbols->proc);
	return error_wrap(error, "kernel functions will have no names");
}

void kernel_symbols_change(struct kernel_symbols *symbols, const struct module_change *change)
{
	layout_change(&symbols->layout, change);
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time = {};

	clock_gettime(clock, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static bool refresh_if_due(struct kernel_symbols *symbols)
{
	uint64_t cost;

	if (!symbols->layout.readable ||
	    !pacer_allows(&symbols->refreshes, read_clock(CLOCK_MONOTONIC_COARSE)))
		return false;
	cost = read_clock(CLOCK_THREAD_CPUTIME_ID);
	layout_refresh(&symbols->layout);
	cost = read_clock(CLOCK_THREAD_CPUTIME_ID) - cost;
	pacer_charge(&symbols->refreshes, read_clock(CLOCK_MONOTONIC_COARSE), cost);
	return true;
}

static bool is_core(const struct core *core, uint64_t address)
{
	return address >= core->start && address < core->end;
}

static bool is_tagged(uint64_t key)
{
	return key >> KEY_TAG_SHIFT == KEY_TAG;
}

static const struct image *find_image(struct kernel_symbols *symbols, uint64_t address)
{
	struct images *images = &symbols->layout.images;
	const struct image *image = images_find(images, address, address + 1);

	symbols->passing_keys += !image || image->kind == IMAGE_GENERATED;
	/* A script may pass any number, even one that looks like a key. */
	if (!image && is_tagged(address))
		return images_add(images, IMAGE_UNKNOWN, NULL, address, address + 1);
	if ((!image || image->kind == IMAGE_GENERATED) && refresh_if_due(symbols))
		return images_find(images, address, address + 1);
	return image;
}

static uint64_t image_key(const struct image *image)
{
	return KEY_TAG << KEY_TAG_SHIFT | (uint64_t)image->id << KEY_ID_SHIFT;
}

static __attribute__((noinline)) uint64_t key_outside_core(struct kernel_symbols *symbols,
							   uint64_t address)
{
	const struct image *image;

	if (address <= INT64_MAX || address == GUEST_ADDRESS)
		return address;
	image = find_image(symbols, address);
	if (!image)
		return is_tagged(address) ? 0 : address;
	return image_key(image) | (address - image->start);
}

uint64_t kernel_symbols_key(struct kernel_symbols *symbols, uint64_t address)
{
	return is_core(&symbols->layout.core, address) ? address :
							 key_outside_core(symbols, address);
}

void kernel_symbols_keys(struct kernel_symbols *symbols, const uint64_t *addresses, size_t count,
			 uint64_t *keys)
{
	const uint64_t start = symbols->layout.core.start, end = symbols->layout.core.end;
	size_t i = 0;

	/* Most stacks never leave the kernel's own text. */
	for (; i < count && addresses[i] >= start && addresses[i] < end; i++)
		keys[i] = addresses[i];
	for (; i < count; i++)
		keys[i] = kernel_symbols_key(symbols, addresses[i]);
}

uint64_t kernel_symbols_passing_keys(const struct kernel_symbols *symbols)
{
	return symbols->passing_keys;
}

static struct symbol look_up(const struct symtab *symtab, const char *module, uint64_t address)
{
	const struct symtab_entry *entry = symtab_find(symtab, address);
	const char *name = symtab_name(symtab, entry);

	return (struct symbol){ address, module, name, name ? address - entry->address : 0 };
}

static const struct image *keyed_image(const struct kernel_symbols *symbols, uint64_t key)
{
	const struct images *images = &symbols->layout.images;
	size_t id = (key >> KEY_ID_SHIFT) % MAX_IMAGES;

	return is_tagged(key) && id < images->count ? images->all[id] : NULL;
}

uint64_t kernel_symbols_address(const struct kernel_symbols *symbols, uint64_t key)
{
	const struct image *image = keyed_image(symbols, key);

	return image ? image->start + (uint32_t)key : key;
}

/* An image may be cut short after a key was made: that was other code all along. */
static const struct image *owning_image(const struct kernel_symbols *symbols, uint64_t key)
{
	const struct image *image = keyed_image(symbols, key);

	return image && image->start + (uint32_t)key < image->end ? image : NULL;
}

struct symbol kernel_symbols_name(struct kernel_symbols *symbols, uint64_t key)
{
	const struct image *image = owning_image(symbols, key);
	uint64_t address = kernel_symbols_address(symbols, key);

	if (is_core(&symbols->layout.core, key))
		return look_up(&symbols->layout.core.symtab, "vmlinux", key);
	if (key == GUEST_ADDRESS)
		return (struct symbol){ key, GUEST_NAME, GUEST_NAME, 0 };
	if (!image)
		return (struct symbol){ .address = address };
	return look_up(&image->symtab, image->module, address);
}

uint64_t kernel_symbols_function(struct kernel_symbols *symbols, uint64_t key)
{
	uint64_t offset = kernel_symbols_name(symbols, key).offset;

	return is_tagged(key) && offset > (uint32_t)key ? key : key - offset;
}

uint64_t kernel_symbols_module(const struct kernel_symbols *symbols, uint64_t key)
{
	const struct image *image = owning_image(symbols, key);

	if (is_core(&symbols->layout.core, key))
		return symbols->layout.core.start;
	return image && image->module ? image_key(image) : key;
}

uint64_t kernel_symbols_namesake(const struct kernel_symbols *symbols, uint64_t key)
{
	const struct image *image = owning_image(symbols, key);

	for (size_t id = 0; image && image->module && id < image->id; id++) {
		const struct image *earlier = symbols->layout.images.all[id];

		if (earlier->module && strcmp(earlier->module, image->module) == 0)
			return image_key(earlier);
	}
	return kernel_symbols_module(symbols, key);
}
