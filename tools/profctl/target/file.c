// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "target/memory.h"

#define SHARED_ANONYMOUS_PATH "/dev/zero"
#define UNKNOWN_PATH "[unknown]"
#define MAX_VDSO_BYTES (32 << 10)

static int compare_files(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct dtp_file_identity));
}

static struct mapped_file *create(struct files *files)
{
	struct mapped_file *file = xcalloc(1, sizeof(*file));

	file->set = files;
	file->serial = ++files->host->last_serial;
	return file;
}

static struct mapped_file *create_vdso(struct files *files)
{
	struct mapped_file *file = create(files);

	file->path = xstrdup("[vdso]");
	return file;
}

void files_init(struct files *files, struct host *host)
{
	*files = (struct files){ .host = host, .tree.compare = compare_files };
	files->binaries = binaries_create(BINARIES_CLOSE_FILES, host->notifier);
	files->vdso = create_vdso(files);
	files->vdso->regions = 1; /* so that it outlasts every layout */
}

static void close_unread(struct mapped_file *file)
{
	if (file->state != FILE_OPEN)
		return;
	close(file->fd);
	file->set->host->spare_fds++;
	file->state = FILE_MISSING;
}

static void destroy(struct mapped_file *file)
{
	close_unread(file);
	binary_release(file->binary);
	free(file->path);
	free(file);
}

static void forget(struct mapped_file *file)
{
	if (!file->image)
		tree_remove(&file->set->tree, file);
	destroy(file);
}

void files_deinit(struct files *files)
{
	for (struct mapped_file *file; (file = tree_any(&files->tree));)
		forget(file);
	destroy(files->vdso);
	binaries_destroy(files->binaries);
}

const char *file_name(const struct mapped_file *file)
{
	return basename(file->path);
}

/* A JIT compiler goes on writing to its file, but that one has no name. */
static bool is_generated(const struct mapped_file *file)
{
	char magic[SELFMAG] = {};
	struct stat status;

	if (pread(file->fd, magic, SELFMAG, 0) < 0 || !memcmp(magic, ELFMAG, SELFMAG))
		return false;
	return offer_is_unchanged(file->fd, &file->contents) ||
	       (!fstat(file->fd, &status) && !status.st_nlink);
}

static enum file_state read_binary(struct mapped_file *file, const struct process *process)
{
	int root;

	if (is_generated(file))
		return FILE_GENERATED;
	if (!offer_is_unchanged(file->fd, &file->contents))
		return FILE_DAMAGED;
	root = process_open_root(process);
	file->binary = binaries_open(file->set->binaries, file->fd, file->path, root);
	if (root >= 0)
		close(root);
	return file->binary ? FILE_ELF : FILE_DAMAGED;
}

/* From our own process's image. Nothing gives its size, but its section headers come last. */
static void read_vdso(struct mapped_file *file)
{
	const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (image)
		file->binary =
			binaries_open_image(file->set->binaries, image,
					    image->e_shoff + image->e_shnum * image->e_shentsize);
	file->state = file->binary ? FILE_ELF : FILE_DAMAGED;
}

static void read_vdso_32(struct mapped_file *file, const struct process *process)
{
	struct process_memory memory = { process, .space = file->tried_space };
	uint8_t image[MAX_VDSO_BYTES];

	if (file->image_size <= sizeof(image) &&
	    process_memory_read(&memory, file->image, image, file->image_size) &&
	    image[EI_CLASS] == ELFCLASS32)
		file->binary = binaries_open_image(file->set->binaries, image, file->image_size);
	file->state = file->binary ? FILE_ELF : FILE_DAMAGED;
}

static void read_open(struct mapped_file *file, const struct process *process)
{
	file->state = read_binary(file, process);
	if (file->state == FILE_ELF && file->set->on_read)
		file->set->on_read(file->set->context, file, process->identity.pid);
	close(file->fd);
	file->set->host->spare_fds++;
}

static void open_missing(struct mapped_file *file, const struct file_request *request,
			 const struct dtp_mapping *mapping, uint32_t index)
{
	struct file_offer offer;

	request->source->offer(request->source->context, index, &offer);
	file->fd = offer_take(&offer, mapping, request->process, &file->contents);
	file->path = file->path ?: xstrdup(*offer.path ? offer.path : UNKNOWN_PATH);
	if (file->fd >= 0) {
		file->state = FILE_OPEN;
		if (--file->set->host->spare_fds < 0)
			read_open(file, request->process);
	} else if (!strcmp(offer.path, SHARED_ANONYMOUS_PATH)) {
		file->state = FILE_GENERATED;
	} else {
		file->tried_space = request->space;
	}
}

static struct mapped_file *find_or_add(struct files *files,
				       const struct dtp_file_identity *identity)
{
	struct mapped_file *file = tree_find(&files->tree, identity);

	if (file)
		return file;
	file = create(files);
	file->identity = *identity;
	tree_add(&files->tree, file);
	return file;
}

/* A 32-bit program's vDSO is another image than ours, and it alone lies under 4 GB. */
static struct mapped_file *find_vdso(struct files *files, const struct dtp_mapping *mapping,
				     uint64_t space)
{
	struct mapped_file *file;

	if (sizeof(void *) == 8 && mapping->start > UINT32_MAX)
		return files->vdso;
	file = create_vdso(files);
	file->tried_space = space;
	file->image = mapping->start;
	file->image_size = mapping->end - mapping->start;
	return file;
}

struct mapped_file *file_hold(struct files *files, const struct file_request *request,
			      const struct dtp_mapping *mapping, uint32_t index)
{
	bool is_file = mapping->kind == DTP_MAPPING_FILE;
	struct mapped_file *file;

	if (!is_file && mapping->kind != DTP_MAPPING_VDSO)
		return NULL;
	file = is_file ? find_or_add(files, &mapping->file) :
			 find_vdso(files, mapping, request->space);
	file->regions++;
	if (is_file && file->state == FILE_MISSING &&
	    (!file->path || file->tried_space != request->space))
		open_missing(file, request, mapping, index);
	return file;
}

void file_release(struct mapped_file *file)
{
	if (!--file->regions)
		forget(file);
}

void file_use(struct mapped_file *file, const struct process *process)
{
	if (file->state == FILE_OPEN)
		read_open(file, process);
	else if (file->state == FILE_MISSING && file == file->set->vdso)
		read_vdso(file);
	else if (file->state == FILE_MISSING && file->image)
		read_vdso_32(file, process);
	if (file->state == FILE_ELF)
		binary_fetch_names(file->binary);
}
