// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

uint32_t owner_sudo_id(const char *variable)
{
	const char *text = geteuid() ? NULL : getenv(variable);
	uint64_t id;

	return text && units_take_decimal(&text, &id) && !*text && id < UINT32_MAX ? id :
										     UINT32_MAX;
}

bool owner_is_ours(const struct stat *status)
{
	return !status->st_uid || status->st_uid == geteuid() ||
	       status->st_uid == owner_sudo_id("SUDO_UID");
}

bool owner_lets_all_read(int fd)
{
	char path[PATH_MAX];
	struct stat status;

	if (fstat(fd, &status) || !(status.st_mode & S_IROTH) || !realpath(fd_path(fd).text, path))
		return false;
	for (char *slash; (slash = strrchr(path, '/')) > path;) {
		*slash = '\0';
		if (stat(path, &status) || !(status.st_mode & S_IXOTH))
			return false;
	}
	return true;
}

#define MAX_LINKS 40
#define PLACE_FLAGS (O_PATH | O_CLOEXEC)

/* How far a walk has come. It holds descriptors, so that no rename can undo a check. */
struct place {
	int folder;
	char name[NAME_MAX + 1];
	int fd; /* -1 if the folder has no such name */
	struct stat status;
	bool is_descriptor; /* as /dev/stdout is: whoever started us chose it */
	int links;
};

static struct error *walk(struct place *place, const char *path, bool follows_last);

static struct error *failure(int code)
{
	struct error *error = error_create("%s", strerror(code));

	error->code = code;
	return error;
}

/* Takes what an open() has just returned. */
static struct error *move_to(struct place *place, int fd)
{
	if (fd < 0)
		return failure(errno);
	if (place->fd >= 0)
		close(place->fd);
	place->fd = fd;
	return fstat(fd, &place->status) ? failure(errno) : NULL;
}

static bool is_in_proc(const struct place *place)
{
	struct statfs system;

	return !fstatfs(place->fd, &system) && system.f_type == PROC_SUPER_MAGIC;
}

static struct error *follow_text(struct place *place)
{
	char target[PATH_MAX] = {};

	if (readlinkat(place->fd, "", target, sizeof(target) - 1) < 0)
		return failure(errno);
	return move_to(place, fcntl(place->folder, F_DUPFD_CLOEXEC, 0)) ?:
									  walk(place, target, true);
}

/* Only the kernel can follow the links of /proc. In a user namespace, "self" may be nobody's. */
static struct error *follow(struct place *place)
{
	bool is_magic = is_in_proc(place);

	if (!owner_is_ours(&place->status) && !(is_magic && !strcmp(place->name, "self")))
		return text_wrap_error(error_create("it is another user's symbolic link"),
				       place->name);
	if (++place->links > MAX_LINKS)
		return failure(ELOOP);
	if (!is_magic)
		return follow_text(place);
	place->is_descriptor = true;
	return move_to(place, openat(place->folder, place->name, PLACE_FLAGS));
}

/* Without O_DIRECTORY, an automount would not take place. */
static struct error *step(struct place *place, const char *name, size_t length)
{
	int fd;

	if (place->fd < 0 || length > NAME_MAX)
		return failure(place->fd < 0 ? ENOENT : ENAMETOOLONG);
	if (place->folder >= 0)
		close(place->folder);
	*place = (struct place){ .folder = place->fd, .fd = -1, .links = place->links };
	memcpy(place->name, name, length);
	fd = openat(place->folder, place->name, PLACE_FLAGS | O_NOFOLLOW | O_DIRECTORY);
	if (fd < 0 && errno == ENOTDIR)
		fd = openat(place->folder, place->name, PLACE_FLAGS | O_NOFOLLOW);
	return fd < 0 && errno == ENOENT ? NULL : move_to(place, fd);
}

static struct error *walk(struct place *place, const char *path, bool follows_last)
{
	struct error *error = *path == '/' ? move_to(place, open("/", PLACE_FLAGS)) : NULL;

	while (!error && *(path += strspn(path, "/"))) {
		size_t length = strcspn(path, "/");

		error = step(place, path, length);
		path += length;
		if (!error && S_ISLNK(place->status.st_mode) && (*path || follows_last))
			error = follow(place);
	}
	return error;
}

static struct error *place_init(struct place *place, const char *path, bool follows_last)
{
	struct error *error = NULL;

	*place = (struct place){ .folder = -1, .fd = -1 };
	if (*path != '/')
		error = *path ? move_to(place, open(".", PLACE_FLAGS)) : failure(ENOENT);
	return error ?: walk(place, path, follows_last);
}

static void place_deinit(struct place *place)
{
	if (place->folder >= 0)
		close(place->folder);
	if (place->fd >= 0)
		close(place->fd);
}

/* No user can make a device, and one's owner may be lost in a user namespace. */
static struct error *check_end(const struct place *place)
{
	const struct stat *status = &place->status;

	if (place->fd < 0 || place->is_descriptor || S_ISCHR(status->st_mode))
		return NULL;
	if (!owner_is_ours(status))
		return error_create("it is another user's");
	if (S_ISREG(status->st_mode) && status->st_nlink > 1)
		return error_create("it has other hard links");
	return NULL;
}

static int create(const struct place *place, int flags, mode_t mode)
{
	if (!(flags & O_DIRECTORY))
		return openat(place->folder, place->name, flags | O_EXCL, mode);
	if (mkdirat(place->folder, place->name, mode))
		return -1;
	return openat(place->folder, place->name, (flags & ~O_CREAT) | O_NOFOLLOW);
}

static struct error *open_end(const struct place *place, int flags, mode_t mode, int *fd)
{
	if (place->fd < 0 && !(flags & O_CREAT))
		return failure(ENOENT);
	if (S_ISLNK(place->status.st_mode))
		return failure(ELOOP);
	*fd = place->fd < 0 ? create(place, flags, mode) :
			      open(fd_path(place->fd).text, flags & ~(O_CREAT | O_NOFOLLOW));
	return *fd < 0 ? failure(errno) : NULL;
}

struct error *own_path_open(const char *path, int flags, mode_t mode, int *fd)
{
	struct place place;
	struct error *error = place_init(&place, path, !(flags & O_NOFOLLOW));

	*fd = -1;
	if (!error && flags & O_CREAT && !(flags & O_DIRECTORY) && path[strlen(path) - 1] == '/')
		error = failure(EISDIR);
	error = error ?: check_end(&place);
	error = error ?: open_end(&place, flags | O_CLOEXEC | O_NOCTTY, mode, fd);
	place_deinit(&place);
	return error;
}

struct error *own_path_find(const char *path, struct own_entry *entry)
{
	struct place place;
	struct error *error = place_init(&place, path, true) ?: check_end(&place);

	if (!error) {
		*entry = (struct own_entry){ .folder = place.folder,
					     .status = place.status,
					     .is_descriptor = place.is_descriptor };
		memcpy(entry->name, place.name, sizeof(entry->name));
		place.folder = -1;
	}
	place_deinit(&place);
	return error;
}

static struct error *check(const char *path, bool includes_end)
{
	struct place place;
	struct error *error = place_init(&place, path, includes_end);

	if (!error && includes_end)
		error = check_end(&place);
	place_deinit(&place);
	if (!error || !error->code)
		return error;
	error_destroy(error);
	return NULL;
}

struct error *own_path_check(const char *path)
{
	return check(path, true);
}

struct error *own_path_check_folders(const char *path)
{
	return check(path, false);
}

#define MAX_TRIES 8
#define ALWAYS_PLAUSIBLE_BYTES (UINT64_C(64) << 20)
#define MAX_EXPANSION 32

/* With O_PATH, no driver learns of it. A rename anywhere can make a confined walk give EAGAIN. */
static int locate(int root_fd, const char *path, int flags)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC | flags,
		.resolve = RESOLVE_NO_MAGICLINKS | (root_fd < 0 ? 0 : RESOLVE_IN_ROOT),
	};
	int fd, tries = 0;

	do {
		fd = syscall(SYS_openat2, root_fd < 0 ? AT_FDCWD : root_fd, path, &how,
			     sizeof(how));
	} while (fd < 0 && errno == EAGAIN && ++tries < MAX_TRIES);
	/* Recordings are read on older kernels too. */
	if (fd < 0 && errno == ENOSYS && root_fd < 0)
		fd = open(path, O_PATH | O_CLOEXEC | flags);
	return fd < 0 ? -errno : fd;
}

/* These pass for regular, but reading /proc/kmsg or trace_pipe blocks, and takes data away. */
static bool is_kernel_file(int fd)
{
	static const uint32_t kinds[] = {
		PROC_SUPER_MAGIC, SYSFS_MAGIC,	  DEBUGFS_MAGIC,      TRACEFS_MAGIC,
		SECURITYFS_MAGIC, SELINUX_MAGIC,  CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC,
		BPF_FS_MAGIC,	  EFIVARFS_MAGIC, PSTOREFS_MAGIC,     NSFS_MAGIC,
	};
	struct statfs system;

	if (fstatfs(fd, &system))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if ((uint32_t)system.f_type == kinds[i])
			return true;
	return false;
}

/* By now the path could lead elsewhere. O_NONBLOCK keeps a lease from holding us up. */
int safe_reopen(int place, struct stat *status)
{
	int fd;

	if (fstat(place, status))
		return -errno;
	if (!S_ISREG(status->st_mode) || is_kernel_file(place))
		return -ENXIO;
	fd = open(fd_path(place).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

int safe_open(int root_fd, const char *path, int flags, struct stat *status)
{
	int place = locate(root_fd, path, flags), fd;

	*status = (struct stat){};
	if (place < 0)
		return place;
	fd = safe_reopen(place, status);
	close(place);
	return fd;
}

struct error *safe_open_input(const char *path, int *fd)
{
	*fd = safe_open(OWN_ROOT, path, 0, &(struct stat){});
	if (*fd == -ENXIO || *fd == -ELOOP)
		return own_path_open(path, O_RDONLY, 0, fd);
	return *fd < 0 ? error_create("%s", strerror(-*fd)) : NULL;
}

/* Some file systems count no blocks. */
uint64_t plausible_bytes(const struct stat *status)
{
	uint64_t stored = status->st_blocks ? status->st_blocks * S_BLKSIZE : status->st_size;

	return MAX(MIN(stored, UINT64_MAX / MAX_EXPANSION) * MAX_EXPANSION, ALWAYS_PLAUSIBLE_BYTES);
}

#define DRAFT_FLAGS (O_RDWR | O_CLOEXEC)
#define PRIVATE_MODE 0600

static void choose_name(struct draft *draft)
{
	uint64_t number = getpid();

	(void)!getrandom(&number, sizeof(number), GRND_NONBLOCK);
	snprintf(draft->name, sizeof(draft->name), ".profctl-%016" PRIx64, number);
}

/*
 * A file with no name leaves nothing behind if we are killed, but not every file system has them.
 */
static int create_draft(struct draft *draft)
{
	int fd = openat(draft->entry.folder, ".", DRAFT_FLAGS | O_TMPFILE, PRIVATE_MODE);

	if (fd >= 0)
		return fd;
	if (errno == EACCES || errno == EROFS)
		return open(P_tmpdir, DRAFT_FLAGS | O_TMPFILE, PRIVATE_MODE);
	choose_name(draft);
	fd = openat(draft->entry.folder, draft->name, DRAFT_FLAGS | O_CREAT | O_EXCL, PRIVATE_MODE);
	if (fd < 0)
		*draft->name = '\0';
	return fd;
}

/* An old file may be open to all. Not every file system has modes, so this may fail. */
static void make_private(int fd)
{
	struct stat status;

	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		fchmod(fd, PRIVATE_MODE);
}

struct error *draft_init(struct draft *draft, const char *path)
{
	const struct stat *earlier = &draft->entry.status;
	struct error *error;

	*draft = (struct draft){ .fd = -1, .path = path, .entry.folder = -1 };
	error = own_path_find(path, &draft->entry);
	if (error)
		return error;
	draft->is_stream = draft->entry.is_descriptor || path[strlen(path) - 1] == '/' ||
			   (earlier->st_mode && !S_ISREG(earlier->st_mode));
	if (draft->is_stream) {
		error = own_path_open(path, O_WRONLY | O_CREAT | O_TRUNC, PRIVATE_MODE, &draft->fd);
		make_private(draft->fd);
		return error;
	}
	draft->fd = create_draft(draft);
	return draft->fd < 0 ? failure(errno) : NULL;
}

/* Returns 0 or an errno value, as do the next two. */
static int link_in(struct draft *draft)
{
	choose_name(draft);
	if (!linkat(AT_FDCWD, fd_path(draft->fd).text, draft->entry.folder, draft->name,
		    AT_SYMLINK_FOLLOW))
		return 0;
	*draft->name = '\0';
	return errno;
}

static int take_name(struct draft *draft)
{
	const struct own_entry *entry = &draft->entry;
	int code = *draft->name ? 0 : link_in(draft);

	if (code)
		return code;
	if (entry->status.st_mode)
		(void)!fchown(draft->fd, entry->status.st_uid, entry->status.st_gid);
	if (renameat(entry->folder, draft->name, entry->folder, entry->name))
		return errno;
	*draft->name = '\0';
	return 0;
}

/* The room is claimed before the first byte is replaced. */
static int copy(int from, int to)
{
	off_t size = lseek(from, 0, SEEK_END), done = 0;

	if (size && fallocate(to, FALLOC_FL_KEEP_SIZE, 0, size) && errno != EOPNOTSUPP)
		return errno;
	make_private(to);
	while (done < size) {
		ssize_t sent = sendfile(to, from, &done, size - done);

		if (sent <= 0)
			return sent ? errno : EIO;
	}
	return ftruncate(to, size) ? errno : 0;
}

/* For a file that cannot be renamed over: a mount point, or one in a folder that is not ours. */
static struct error *overwrite(const struct draft *draft)
{
	int fd, code;
	struct error *error = own_path_open(draft->path, O_WRONLY, 0, &fd);

	if (error)
		return error;
	code = copy(draft->fd, fd);
	if (close(fd) && !code)
		code = errno;
	return code ? failure(code) : NULL;
}

struct error *draft_publish(struct draft *draft)
{
	int code = draft->is_stream ? 0 : take_name(draft);

	if (!code)
		return NULL;
	return draft->entry.status.st_mode ? overwrite(draft) : failure(code);
}

void draft_deinit(struct draft *draft)
{
	if (*draft->name)
		unlinkat(draft->entry.folder, draft->name, 0);
	if (draft->fd >= 0)
		close(draft->fd);
	if (draft->entry.folder >= 0)
		close(draft->entry.folder);
}
