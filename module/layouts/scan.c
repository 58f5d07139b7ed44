// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "layouts/scan.h"

#include <linux/sort.h>

/* A step is the work of walking past one VMA, about 170 instructions on 6.1. */
#define STEPS_PER_SLICE 300
#define STEPS_TO_LOOK_UP 3
#define STEPS_TO_APPEND 2
#define MAPPINGS_ALLOCATED_PER_STEP 8

static struct dtp_file_identity identify(const struct inode *inode)
{
	struct timespec64 mtime = inode_get_mtime(inode);

	return (struct dtp_file_identity){ .inode = inode->i_ino,
					   .device = new_encode_dev(inode->i_sb->s_dev),
					   .generation = inode->i_generation,
					   .size = i_size_read(inode),
					   .mtime_sec = mtime.tv_sec,
					   .mtime_nsec = mtime.tv_nsec };
}

static enum dtp_mapping_kind kind_of(const struct vm_area_struct *vma)
{
	if (vma->vm_file && S_ISREG(file_inode(vma->vm_file)->i_mode))
		return DTP_MAPPING_FILE;
	if (vma->vm_start == (__force unsigned long)vma->vm_mm->context.vdso)
		return DTP_MAPPING_VDSO;
	return DTP_MAPPING_ANONYMOUS;
}

static void fill_mapping(struct dtp_queued_mapping *item, const struct vm_area_struct *vma,
			 unsigned long start)
{
	*item = (struct dtp_queued_mapping){
		.mapping = { .start = start, .end = vma->vm_end, .kind = kind_of(vma) }
	};
	if (item->mapping.kind != DTP_MAPPING_FILE)
		return;
	item->mapping.offset = ((u64)vma->vm_pgoff << PAGE_SHIFT) + start - vma->vm_start;
	item->mapping.file = identify(file_inode(vma->vm_file));
	item->path = *file_user_path(vma->vm_file);
	path_get(&item->path);
}

static struct dtp_code_map *draft_of(const struct dtp_scan *scan)
{
	return rcu_dereference_protected(scan->entry->draft, true);
}

static const struct dtp_code_map *last_code_map(const struct dtp_scan *scan)
{
	return rcu_dereference_protected(scan->entry->code, true);
}

static int make_room(struct dtp_scan *scan, u32 capacity)
{
	struct dtp_code_map *draft, *old = draft_of(scan);

	capacity = min_t(u32, capacity, DTP_MAX_MAPPINGS);
	scan->steps += capacity / MAPPINGS_ALLOCATED_PER_STEP;
	if (dtp_layout_grow(scan->queue, &scan->layout, capacity))
		return -ENOMEM;
	cond_resched();
	draft = dtp_layout_queue_alloc(scan->queue, struct_size(draft, ranges, capacity));
	if (!draft)
		return -ENOMEM;
	if (old)
		memcpy(draft, old, struct_size(old, ranges, old->count));
	draft->capacity = capacity;
	rcu_assign_pointer(scan->entry->draft, draft);
	dtp_code_map_destroy(scan->queue, old);
	return 0;
}

/*
 * Makes room in a full layout by joining two anonymous neighbours, with the gap between them.
 * Otherwise the highest mappings would be cut, and libraries lie above a JIT compiler's code.
 */
static bool join_last_anonymous(struct dtp_scan *scan)
{
	struct dtp_queued_layout *layout = scan->layout;
	struct dtp_code_map *draft = draft_of(scan);
	struct dtp_queued_mapping *items = layout->items;
	u32 i = draft->count - 1;

	layout->header.state = DTP_LAYOUT_TRUNCATED;
	while (items[i].mapping.kind != DTP_MAPPING_ANONYMOUS ||
	       items[i - 1].mapping.kind != DTP_MAPPING_ANONYMOUS)
		if (--i < DTP_MAX_MAPPINGS * 3 / 4)
			return false;
	items[i - 1].mapping.end = items[i].mapping.end;
	draft->ranges[i - 1].end = items[i].mapping.end;
	layout->header.mapping_count = --draft->count;
	scan->steps += (draft->count - i) / 2;
	memmove(&items[i], &items[i + 1], (draft->count - i) * sizeof(*items));
	memmove(&draft->ranges[i], &draft->ranges[i + 1],
		(draft->count - i) * sizeof(*draft->ranges));
	return true;
}

static void append(struct dtp_scan *scan, const struct vm_area_struct *vma, unsigned long start)
{
	struct dtp_code_map *draft = draft_of(scan);
	const struct dtp_mapping *mapping;

	if (draft->count == DTP_MAX_MAPPINGS && !join_last_anonymous(scan)) {
		scan->cursor = ULONG_MAX;
		return;
	}
	fill_mapping(&scan->layout->items[draft->count], vma, start);
	mapping = &scan->layout->items[draft->count].mapping;
	draft->ranges[draft->count++] =
		(struct dtp_range){ start, vma->vm_end, mapping->kind != DTP_MAPPING_ANONYMOUS,
				    mapping->kind == DTP_MAPPING_FILE ?
					    dtp_mapping_key(&mapping->file, mapping->offset) :
					    0 };
	scan->layout->header.mapping_count = draft->count;
	scan->steps += STEPS_TO_APPEND;
}

static bool is_newer_than_samples(const struct dtp_scan *scan, const struct vm_area_struct *vma)
{
	return !scan->stale && dtp_vma_log_touches(&scan->entry->log, scan->since, scan->changes,
						   vma->vm_start, vma->vm_end - 1);
}

/* The capacity to grow the draft to, or 0 if it has room or is as large as it can be. */
static u32 next_capacity(const struct dtp_code_map *draft)
{
	return draft->count == draft->capacity && draft->count < DTP_MAX_MAPPINGS ?
		       4 * draft->count :
		       0;
}

/*
 * Adds a VMA to the layout if it is code. It starts no lower than the cursor, since a VMA can have
 * grown downwards between two slices.
 */
static int visit(struct dtp_scan *scan, const struct vm_area_struct *vma, int steps)
{
	unsigned long start = max(vma->vm_start, scan->cursor), pc = scan->entry->request.pc;
	u32 growth = vma->vm_flags & VM_EXEC ? next_capacity(draft_of(scan)) : 0;

	/* A large allocation is a slice's work by itself. */
	if (scan->steps &&
	    scan->steps + steps + growth / MAPPINGS_ALLOCATED_PER_STEP > STEPS_PER_SLICE)
		return -EAGAIN;
	if (growth && make_room(scan, growth))
		return -ENOMEM;
	scan->steps += steps;
	scan->cursor = vma->vm_end;
	if (!(vma->vm_flags & VM_EXEC))
		return 0;
	if (vma->vm_flags & (VM_WRITE | VM_STACK))
		scan->has_writable = true;
	else
		scan->exec_vm += (vma->vm_end - start) >> PAGE_SHIFT;
	if (is_newer_than_samples(scan, vma)) {
		scan->stale = start <= pc && pc < vma->vm_end;
		scan->omits = true;
	} else {
		append(scan, vma, start);
	}
	return 0;
}

static int walk_vmas(struct dtp_scan *scan)
{
	VMA_ITERATOR(vmas, scan->entry->mm, scan->cursor);
	struct vm_area_struct *vma;

	for_each_vma(vmas, vma) {
		int err = visit(scan, vma, 1);

		if (err || scan->cursor == ULONG_MAX)
			return err;
	}
	return 0;
}

/* The lowest address from the cursor on that had code or is hinted at, or ULONG_MAX. */
static unsigned long next_to_look_up(struct dtp_scan *scan)
{
	const struct dtp_code_map *known = last_code_map(scan);
	unsigned long address = ULONG_MAX, cursor = scan->cursor;

	while (scan->next_hint < scan->hint_count && scan->hints[scan->next_hint] < cursor)
		scan->next_hint++;
	if (scan->next_hint < scan->hint_count)
		address = scan->hints[scan->next_hint];
	while (known && scan->next_known < known->count &&
	       known->ranges[scan->next_known].end <= cursor)
		scan->next_known++;
	if (known && scan->next_known < known->count)
		address = clamp(known->ranges[scan->next_known].start, cursor, address);
	return address;
}

static int look_up(struct dtp_scan *scan)
{
	struct vm_area_struct *vma;
	int err = 0;

	while (!err && (vma = find_vma(scan->entry->mm, next_to_look_up(scan))))
		err = visit(scan, vma, STEPS_TO_LOOK_UP);
	return err;
}

int dtp_scan_continue(struct dtp_scan *scan, u64 changes)
{
	if (scan->slices++)
		scan->steps = 0;
	scan->changes = changes;
	if (scan->entry->log.hit_draft || !dtp_vma_log_remembers(scan->since, changes))
		scan->stale = true;
	return scan->walks && !scan->cut_short ? walk_vmas(scan) : look_up(scan);
}

static void add_hint(struct dtp_scan *scan, unsigned long address)
{
	scan->hints[scan->hint_count++] = address;
}

static int compare_addresses(const void *a, const void *b)
{
	unsigned long first = *(const unsigned long *)a, second = *(const unsigned long *)b;

	return (first > second) - (first < second);
}

/* mprotect() may have made code on either side of a boundary between data mappings. */
static void take_hints(struct dtp_scan *scan, struct dtp_vma_log *log)
{
	const struct dtp_code_map *known = last_code_map(scan);
	u64 changes = atomic64_read(&log->changes);
	u64 unseen = DTP_USE_VMA_HOOK ? changes - (known ? known->changes : 0) : 0;
	unsigned int i;

	add_hint(scan, scan->entry->request.pc);
	for (i = 1; i <= min_t(u64, unseen, DTP_LOGGED_CHANGES); i++)
		add_hint(scan, log->ranges[(changes - i) % DTP_LOGGED_CHANGES].start);
	for (i = 0; i < DTP_HINTS; i++) {
		if (log->code.addresses[i])
			add_hint(scan, log->code.addresses[i]);
		if (log->data.addresses[i]) {
			add_hint(scan, log->data.addresses[i] - 1);
			add_hint(scan, log->data.addresses[i]);
		}
	}
	log->code = log->data = (struct dtp_hints){};
	sort(scan->hints, scan->hint_count, sizeof(long), compare_addresses, NULL);
}

/* The first guess at the size allows for a library having four or five VMAs, one of them code. */
int dtp_scan_begin(struct dtp_layout_queue *queue, struct dtp_mm_entry *entry, bool walks,
		   u64 since)
{
	struct dtp_scan *scan = dtp_layout_queue_alloc(queue, sizeof(*scan));
	const struct dtp_code_map *known;

	if (!scan)
		return -ENOMEM;
	scan->queue = queue;
	scan->entry = entry;
	scan->walks = walks;
	scan->since = since;
	entry->scan = scan;
	entry->log.hit_draft = false;
	take_hints(scan, &entry->log);
	known = last_code_map(scan);
	return make_room(scan, 4 + (known ? known->count : min(entry->mm->map_count / 4, 60)));
}

void dtp_scan_end(struct dtp_mm_entry *entry)
{
	struct dtp_scan *scan = entry->scan;

	if (!scan)
		return;
	entry->scan = NULL;
	dtp_code_map_destroy(scan->queue, rcu_replace_pointer(entry->draft, NULL, true));
	dtp_layout_destroy(scan->queue, scan->layout);
	dtp_layout_queue_uncharge(scan->queue, sizeof(*scan));
	kvfree(scan);
}
