// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "layouts/queue.h"

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/caps.h"
#include "compat/arch.h"
#include "compat/mm.h"

#define URGENT_WAKE_MS 4

static void wake_layout_readers(struct work_struct *work)
{
	struct dtp_layout_queue *queue = container_of(work, struct dtp_layout_queue, wake.work);

	wake_up_interruptible_all(&queue->stream->readers);
}

int dtp_layout_queue_init(struct dtp_layout_queue *queue, u64 budget, struct dtp_stream *stream)
{
	mutex_init(&queue->read_lock);
	spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->list);
	INIT_DELAYED_WORK(&queue->wake, wake_layout_readers);
	queue->budget = budget;
	queue->stream = stream;
	return dtp_caps_get_memory(budget);
}

void dtp_layout_queue_deinit(struct dtp_layout_queue *queue)
{
	struct dtp_queued_layout *layout, *next;

	cancel_delayed_work_sync(&queue->wake);
	list_for_each_entry_safe(layout, next, &queue->list, link)
		dtp_layout_destroy(queue, layout);
	mutex_destroy(&queue->read_lock);
	dtp_caps_put_memory(queue->budget);
}

void *dtp_layout_queue_alloc(struct dtp_layout_queue *queue, size_t bytes)
{
	void *memory = NULL;

	if (atomic64_add_return(bytes, &queue->used) <= queue->budget)
		memory = kvzalloc(bytes, GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
	if (!memory)
		dtp_layout_queue_uncharge(queue, bytes);
	return memory;
}

static size_t layout_bytes(u32 mapping_count)
{
	return sizeof(struct dtp_queued_layout) + mapping_count * sizeof(struct dtp_queued_mapping);
}

static void free_layout(struct dtp_layout_queue *queue, struct dtp_queued_layout *layout)
{
	dtp_layout_queue_uncharge(queue, layout_bytes(layout->capacity));
	kvfree(layout);
}

int dtp_layout_grow(struct dtp_layout_queue *queue, struct dtp_queued_layout **layout, u32 capacity)
{
	struct dtp_queued_layout *grown = dtp_layout_queue_alloc(queue, layout_bytes(capacity));

	if (!grown)
		return -ENOMEM;
	if (*layout) {
		memcpy(grown, *layout, layout_bytes((*layout)->header.mapping_count));
		free_layout(queue, *layout);
	}
	grown->capacity = capacity;
	*layout = grown;
	return 0;
}

void dtp_layout_destroy(struct dtp_layout_queue *queue, struct dtp_queued_layout *layout)
{
	u32 i;

	if (!layout)
		return;
	for (i = 0; i < layout->header.mapping_count; i++) {
		path_put(&layout->items[i].path);
		cond_resched();
	}
	free_layout(queue, layout);
	cond_resched();
}

void dtp_layout_queue_push(struct dtp_layout_queue *queue, struct dtp_queued_layout *layout)
{
	dtp_arch_clock_barrier(); /* Pairs with dtp_write_begin(). */
	layout->header.time = ktime_get_ns();
	spin_lock(&queue->lock);
	list_add_tail(&layout->link, &queue->list);
	WRITE_ONCE(queue->count, queue->count + 1);
	spin_unlock(&queue->lock);

	if (dtp_layout_queue_is_half_full(queue))
		mod_delayed_work(dtp_workqueue, &queue->wake, 0);
	else
		queue_delayed_work(dtp_workqueue, &queue->wake,
				   queue->is_urgent ? msecs_to_jiffies(URGENT_WAKE_MS) :
						      queue->stream->wakeup_jiffies);
}

/*
 * Returns the oldest layout with read_lock held, or an ERR_PTR without. Unless id is 0, the oldest
 * must have that id.
 */
static struct dtp_queued_layout *lock_oldest(struct dtp_layout_queue *queue, u64 id)
{
	struct dtp_queued_layout *layout;

	if (mutex_lock_interruptible(&queue->read_lock))
		return ERR_PTR(-ERESTARTSYS);
	spin_lock(&queue->lock);
	layout = list_first_entry_or_null(&queue->list, struct dtp_queued_layout, link);
	spin_unlock(&queue->lock);
	if (layout && (!id || layout->header.id == id))
		return layout;
	mutex_unlock(&queue->read_lock);
	return ERR_PTR(id ? -ENOENT : -EAGAIN);
}

static int copy_mapping(void __user *to, size_t size, const struct dtp_mapping *mapping)
{
	size_t known = min(size, sizeof(*mapping));

	if (copy_to_user(to, mapping, known) || clear_user(to + known, size - known))
		return -EFAULT;
	return 0;
}

static int copy_layout(const struct dtp_queued_layout *layout, struct dtp_layout *request)
{
	const struct dtp_layout asked = *request;
	void __user *to = u64_to_user_ptr(asked.mappings);
	u32 i;

	if (layout->header.mapping_count > asked.mapping_count)
		return -EMSGSIZE;
	for (i = 0; i < layout->header.mapping_count; i++, to += asked.mapping_size) {
		if (copy_mapping(to, asked.mapping_size, &layout->items[i].mapping))
			return -EFAULT;
		cond_resched();
	}
	*request = layout->header;
	request->mappings = asked.mappings;
	request->mapping_size = asked.mapping_size;
	return 0;
}

int dtp_layout_queue_peek(struct dtp_layout_queue *queue, struct dtp_layout *request)
{
	struct dtp_queued_layout *layout;
	int err;

	if (request->mapping_size < offsetofend(struct dtp_mapping, file) ||
	    request->mapping_size > PAGE_SIZE)
		return -EINVAL;
	layout = lock_oldest(queue, 0);
	if (IS_ERR(layout))
		return PTR_ERR(layout);
	err = copy_layout(layout, request);
	mutex_unlock(&queue->read_lock);
	return err;
}

/* O_NONBLOCK, or a lease on the file would hold the reader up. */
#define OPEN_FLAGS (O_RDONLY | O_LARGEFILE | O_NOATIME | O_NONBLOCK)

static int copy_path(const struct path *path, char __user *to, u32 room)
{
	char *buffer, *text;
	int err;

	room = min_t(u32, room, PATH_MAX);
	buffer = kmalloc(room, GFP_KERNEL);
	if (!buffer)
		return -ENOMEM;
	text = d_path(path, buffer, room);
	err = PTR_ERR_OR_ZERO(text);
	if (!err && copy_to_user(to, text, strlen(text) + 1))
		err = -EFAULT;
	kfree(buffer);
	return err;
}

/* On stacked filesystems and subvolumes, stat() gives other numbers than the inode has. */
static void stat_path(const struct path *path, struct dtp_mapped_file *request)
{
	struct kstat stat;
	int err = vfs_getattr(path, &stat, STATX_INO, AT_STATX_DONT_SYNC);

	request->stat_device = err ? 0 : new_encode_dev(stat.dev);
	request->stat_inode = err ? 0 : stat.ino;
}

/* Returns a descriptor or an error. dentry_open() itself checks no permission. */
static int open_path(const struct path *path)
{
	int err = path_permission(path, MAY_READ | MAY_OPEN);
	int fd = err ?: get_unused_fd_flags(O_CLOEXEC);
	struct file *file;

	if (fd < 0)
		return fd;
	file = dentry_open(path, OPEN_FLAGS, current_cred());
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}
	fd_install(fd, file);
	return fd;
}

/* This runs in the reader's own context, since a filesystem can take any time to answer. */
static int hand_over_file(const struct path *path, struct dtp_mapped_file *request)
{
	int err = 0;

	if (!path->dentry || request->reserved)
		return -EINVAL;
	if (request->path_bytes)
		err = copy_path(path, u64_to_user_ptr(request->path), request->path_bytes);
	if (err)
		return err;
	stat_path(path, request);
	request->fd = -1;
	if (!(request->flags & DTP_MAPPED_FILE_OPEN))
		return 0;
	request->fd = open_path(path);
	return min(request->fd, 0);
}

int dtp_layout_queue_file(struct dtp_layout_queue *queue, struct dtp_mapped_file *request)
{
	struct dtp_queued_layout *layout = lock_oldest(queue, request->layout ?: U64_MAX);
	u32 index = request->mapping;
	int err = -ENOENT;

	if (IS_ERR(layout))
		return PTR_ERR(layout);
	if (index < layout->header.mapping_count) {
		index = array_index_nospec(index, layout->header.mapping_count);
		err = hand_over_file(&layout->items[index].path, request);
	}
	mutex_unlock(&queue->read_lock);
	return err;
}

int dtp_layout_queue_drop(struct dtp_layout_queue *queue, u64 id)
{
	struct dtp_queued_layout *layout = lock_oldest(queue, id ?: U64_MAX);

	if (IS_ERR(layout))
		return PTR_ERR(layout);
	spin_lock(&queue->lock);
	list_del(&layout->link);
	WRITE_ONCE(queue->count, queue->count - 1);
	spin_unlock(&queue->lock);
	mutex_unlock(&queue->read_lock);
	dtp_layout_destroy(queue, layout);
	return 0;
}
