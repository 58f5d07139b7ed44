// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/contents.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

void contents_free(struct mapped_file *file)
{
	if (file->symbols)
		elf_symbols_destroy(file->symbols);
	if (file->table)
		frame_table_destroy(file->table);
	if (file->object)
		object_destroy(file->object);
	file->symbols = NULL;
	file->table = NULL;
	file->object = NULL;
}

const char *contents_module(const struct mapped_file *file)
{
	const char *slash = strrchr(file->path, '/');

	return slash ? slash + 1 : file->path;
}

static void read_tables(struct mapped_file *file, int root_fd)
{
	struct object *object = file->object;

	object_find_debug_file(object, file->path, root_fd);
	file->table = frame_table_create(object_elf(object), object_debug_elf(object));
	frame_table_keep_bare_code(file->table, object_elf(object));
	if (!file->set->skips_symbols)
		file->symbols = elf_symbols_create(object);
	object_close_files(object);
}

void contents_fetch_names(struct mapped_file *file)
{
	const struct build_id *id = object_build_id(file->object);
	struct files *files = file->set;

	if (file->has_asked || !file->symbols || elf_symbols_are_full(file->symbols) || !id->size)
		return;
	file->has_asked = true;
	if (!files->has_tried_fetcher)
		files->fetcher = fetcher_create(files->host->reporter);
	files->has_tried_fetcher = true;
	if (files->fetcher)
		file->fetch = fetcher_add(files->fetcher, id, contents_module(file));
}

/* A JIT compiler goes on writing to its file, but that one has no name. */
static bool is_generated(const struct mapped_file *file)
{
	char magic[SELFMAG] = {};
	struct stat status;

	if (pread(file->fd, magic, SELFMAG, 0) < 0 || !memcmp(magic, ELFMAG, SELFMAG))
		return false;
	return offer_is_unchanged(file->fd, &file->identity) ||
	       (!fstat(file->fd, &status) && !status.st_nlink);
}

/* The object gets a descriptor of its own, since ours has to outlast the reading. */
static bool read_elf(struct mapped_file *file, const struct process *process)
{
	int fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0), root;

	file->object = fd < 0 ? NULL : object_open(fd);
	if (!file->object)
		return false;
	root = process_open_root(process);
	read_tables(file, root);
	if (root >= 0)
		close(root);
	return true;
}

void contents_read(struct mapped_file *file, const struct process *process)
{
	if (is_generated(file)) {
		file->state = FILE_GENERATED;
	} else if (offer_is_unchanged(file->fd, &file->identity) && read_elf(file, process) &&
		   offer_is_unchanged(file->fd, &file->identity)) {
		file->state = FILE_ELF;
	} else {
		file->state = FILE_DAMAGED;
		contents_free(file);
	}
}

/* Nothing gives the image's size, but its section headers come last. */
void contents_read_vdso(struct mapped_file *file)
{
	const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (image)
		file->object = object_from_image(
			image, image->e_shoff + image->e_shnum * image->e_shentsize);
	file->state = file->object ? FILE_ELF : FILE_DAMAGED;
	if (file->object)
		read_tables(file, -1);
}

static void take_fetched(struct mapped_file *file)
{
	struct object *debug = fetch_take(file->fetch);

	if (!debug)
		return;
	elf_symbols_add(file->symbols, debug);
	object_destroy(debug);
	file->fetch = NULL;
}

bool contents_find_function(struct mapped_file *file, uint64_t link_address,
			    struct function_symbol *found)
{
	if (file->fetch)
		take_fetched(file);
	return file->symbols && elf_symbols_find(file->symbols, link_address, found);
}
