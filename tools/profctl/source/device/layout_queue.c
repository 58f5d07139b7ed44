// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/layout_queue.h"

#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "target/spaces.h"

struct oldest {
	struct device *device;
	struct dtp_layout header;
	struct dtp_mapping *mappings;
};

static int ask(const struct oldest *oldest, uint32_t mapping, uint32_t flags, uint32_t path_bytes,
	       struct file_offer *offer)
{
	struct dtp_mapped_file file = {
		.flags = flags,
		.layout = oldest->header.id,
		.mapping = mapping,
		.path_bytes = path_bytes,
		.path = path_bytes ? (uintptr_t)offer->path : 0,
	};
	int code = device_mapped_file(oldest->device, &file);

	offer->fd = code ? -1 : file.fd;
	offer->stat_device = code ? 0 : file.stat_device;
	offer->stat_inode = code ? 0 : file.stat_inode;
	if (code || !path_bytes)
		offer->path[0] = '\0';
	return code;
}

/* A path without the file still names the module, and the file without a path its functions. */
static void offer_file(void *context, uint32_t mapping, struct file_offer *offer)
{
	const struct oldest *oldest = context;
	uint32_t flags = device_trusts_us(oldest->device) ? DTP_MAPPED_FILE_OPEN : 0;
	int code = ask(oldest, mapping, flags, sizeof(offer->path), offer);

	if (code == ENAMETOOLONG)
		ask(oldest, mapping, flags, 0, offer);
	else if (code && flags)
		ask(oldest, mapping, 0, sizeof(offer->path), offer);
}

static struct error *take(struct oldest *oldest, struct spaces *spaces)
{
	const struct file_source source = { offer_file, oldest };
	struct error *error = device_layout(oldest->device, &oldest->header, oldest->mappings);

	if (error)
		return error;
	spaces_add(spaces, &oldest->header, oldest->mappings, &source);
	return device_drop_layout(oldest->device, oldest->header.id);
}

struct error *layout_queue_drain(struct device *device, const struct dtp_sync *sync,
				 struct spaces *spaces)
{
	struct oldest oldest = { .device = device };
	struct error *error = NULL;

	if (!sync->layouts)
		return NULL;
	oldest.mappings = xreallocarray(NULL, DTP_MAX_MAPPINGS, sizeof(*oldest.mappings));
	for (uint64_t i = 0; !error && i < sync->layouts; i++)
		error = take(&oldest, spaces);
	free(oldest.mappings);
	return error;
}
