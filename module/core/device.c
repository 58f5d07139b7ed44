// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "core/device.h"

#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "core/access.h"
#include "core/ioctl.h"
#include "ring/reader.h"

static int device_open(struct inode *inode, struct file *file)
{
	struct dtp_consumer *consumer;
	int err = dtp_access_sampling();

	if (err)
		return err;
	consumer = dtp_consumer_create();
	if (IS_ERR(consumer))
		return PTR_ERR(consumer);
	consumer->opener_is_admin = dtp_access_is_admin();
	file->private_data = consumer;
	return stream_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	dtp_consumer_destroy(file->private_data);
	return 0;
}

static ssize_t device_read(struct file *file, char __user *buffer, size_t length, loff_t *unused)
{
	struct dtp_consumer *consumer = file->private_data;
	int err = dtp_access_records(consumer);

	return err ?: dtp_read(&consumer->stream, buffer, length, !(file->f_flags & O_NONBLOCK));
}

static __poll_t device_poll(struct file *file, struct poll_table_struct *table)
{
	struct dtp_consumer *consumer = file->private_data;
	struct dtp_layouts *layouts = dtp_consumer_layouts(consumer);
	__poll_t events = 0;

	poll_wait(file, &consumer->stream.readers, table);
	if (!dtp_stream_is_running(&consumer->stream))
		events |= EPOLLHUP;
	if (dtp_stream_is_due(&consumer->stream))
		events |= EPOLLIN | EPOLLRDNORM;
	if ((layouts && dtp_layout_queue_count(&layouts->queue)) ||
	    dtp_holds_pending(&consumer->holds))
		events |= EPOLLPRI;
	return events;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct dtp_consumer *consumer = file->private_data;

	return dtp_access_records(consumer) ?: dtp_stream_mmap(&consumer->stream, vma);
}

static long device_ioctl(struct file *file, unsigned int number, unsigned long argument)
{
	return dtp_ioctl(file->private_data, number, (void __user *)argument);
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.read = device_read,
	.poll = device_poll,
	.mmap = device_mmap,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "dtrace_profile",
	.nodename = "dtrace/profile",
	.mode = 0600,
	.fops = &operations,
};

int __init dtp_device_init(void)
{
	return misc_register(&device);
}

void dtp_device_exit(void)
{
	misc_deregister(&device);
}
