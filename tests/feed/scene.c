// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "scene.h"

#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"

#define FIRST_PID 5000001 /* over any pid_max */
#define NICE_0_PRIORITY 20
#define FIRST_BIAS UINT64_C(0x7f0000000000)
#define BIAS_STEP (UINT64_C(1) << 32)
#define LINE_BYTES 1024

#define refuse(format, ...) errx(EXIT_BAD_SCENE, "scene: " format, ##__VA_ARGS__)

const char *stage_folder(void)
{
	const char *folder = getenv("STAGE");

	if (!folder)
		refuse("STAGE is not set");
	return folder;
}

const char *stage_path(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", stage_folder(), name);
	return path;
}

static FILE *open_on_stage(const char *name)
{
	FILE *file = fopen(stage_path(name), "re");

	if (!file)
		refuse("%s: %m", stage_path(name));
	return file;
}

/* Just inside it, since a return address belongs to the byte before it. */
static uint64_t kernel_function(const char *name)
{
	FILE *file = open_on_stage("kallsyms");
	char text[LINE_BYTES], found[256];

	do {
		if (!fgets(text, sizeof(text), file))
			refuse("the kernel has no %s", name);
	} while (sscanf(text, "%*s %*c %255s", found) != 1 || strcmp(found, name) != 0);
	fclose(file);
	return strtoull(text, NULL, 16) + 1;
}

/* Its middle, which is past its prologue; 0 if the section has no such symbol. */
static uint64_t find_in_section(Elf *elf, Elf_Scn *section, const char *name)
{
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!gelf_getshdr(section, &header) ||
	    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
		return 0;
	for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
		if (symbol.st_shndx != SHN_UNDEF &&
		    !strcmp(elf_strptr(elf, header.sh_link, symbol.st_name) ?: "", name))
			return symbol.st_value + symbol.st_size / 2;
	return 0;
}

static void add_file(struct scene_files *files, const char *name)
{
	if (files->count == SCENE_MAX_FILES)
		refuse("%s: too many files", name);
	if (!realpath(stage_path(name), files->paths[files->count++]))
		refuse("%s: %m", stage_path(name));
}

/* In the file that was added last, which this maps. */
static uint64_t user_function(struct scene_files *files, const char *name)
{
	uint32_t last = files->count - 1;
	uint64_t bias = FIRST_BIAS + last * BIAS_STEP;
	uint64_t address = strtoull(name, NULL, 0);
	int fd = open(files->paths[last], O_RDONLY | O_CLOEXEC);
	GElf_Phdr segment;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (fed_is_text(&segment))
			files->mappings[last] = fed_mapping(files->paths[last], &segment, bias);
	for (Elf_Scn *section = NULL; !address && (section = elf_nextscn(elf, section));)
		address = find_in_section(elf, section, name);
	if (!address)
		refuse("%s has no %s", files->paths[last], name);
	elf_end(elf);
	close(fd);
	return bias + address;
}

static void add_frame(struct scene_stack *stack, uint64_t address)
{
	if (stack->depth == SCENE_MAX_FRAMES)
		refuse("too many frames");
	stack->frames[stack->depth++] = address;
}

static void read_kernel_stack(struct scene_task *task, char *frames)
{
	while (frames)
		add_frame(&task->kernel, kernel_function(strsep(&frames, ",")));
}

static void read_user_stack(struct scene_task *task, char *frames)
{
	while (frames) {
		char *frame = strsep(&frames, ",");

		if (strchr(frame, ':'))
			add_file(&task->files, strsep(&frame, ":"));
		if (!task->files.count || !frame)
			refuse("a user stack begins with FILE:FUNCTION");
		add_frame(&task->user, user_function(&task->files, frame));
	}
}

static int64_t number(const char *text)
{
	char *end = NULL;
	int64_t value = text ? strtoll(text, &end, 10) : 0;

	if (end == text || !end || *end)
		refuse("'%s' is no number", text ?: "");
	return value;
}

static void read_cmdline(struct scene_task *task, const char *text)
{
	for (size_t i = 0; text[i] && i < sizeof(task->cmdline) - 1; i++)
		task->cmdline[i] = text[i] == ' ' ? 0 : text[i];
}

static void read_setting(struct scene_task *task, char *value)
{
	const char *key = strsep(&value, "=");

	if (!value)
		refuse("%s has no value", key);
	if (!strcmp(key, "name"))
		snprintf(task->sample.comm, sizeof(task->sample.comm), "%s", value);
	else if (!strcmp(key, "cmdline"))
		read_cmdline(task, value);
	else if (!strcmp(key, "cpu"))
		task->sample.record.cpu = number(value);
	else if (!strcmp(key, "pid"))
		task->sample.pid = !strcmp(value, "target") ? SCENE_TARGET : number(value);
	else if (!strcmp(key, "ppid"))
		task->details.ppid = number(value);
	else if (!strcmp(key, "uid"))
		task->details.uid = number(value);
	else if (!strcmp(key, "gid"))
		task->details.gid = number(value);
	else if (!strcmp(key, "nice"))
		task->details.priority = NICE_0_PRIORITY + number(value);
	else if (!strcmp(key, "cgroup"))
		task->details.cgroup_id = number(value);
	else if (!strcmp(key, "late"))
		task->sample.lateness_ns = number(value);
	else if (!strcmp(key, "turn"))
		task->turn = number(value);
	else if (!strcmp(key, "kernel"))
		read_kernel_stack(task, value);
	else if (!strcmp(key, "user"))
		read_user_stack(task, value);
	else
		refuse("%s: unknown key", key);
}

/* As strsep() at a blank, but a backslash makes the next byte plain. */
static char *take_setting(char **rest)
{
	char *setting = *rest, *from = setting, *to = setting;

	for (; *from && *from != ' '; from++) {
		from += *from == '\\' && from[1];
		*to++ = *from;
	}
	*rest = *from ? from + 1 : NULL;
	*to = '\0';
	return setting;
}

static void read_task(struct scene *scene, bool is_idle, char *settings)
{
	struct scene_task *task = &scene->tasks[scene->task_count];
	struct dtp_sample *sample = &task->sample;

	if (scene->task_count == SCENE_MAX_TASKS)
		refuse("too many tasks");
	sample->pid = is_idle ? 0 : FIRST_PID + scene->task_count;
	task->details.priority = NICE_0_PRIORITY;
	task->turn = 1;
	while (settings)
		read_setting(task, take_setting(&settings));
	if (sample->record.cpu >= SCENE_CPUS)
		refuse("there is no CPU %u", sample->record.cpu);
	if (!task->kernel.depth && (is_idle || !task->user.depth))
		refuse("a task needs a stack, and the idle loop one in the kernel");
	sample->arg0 = task->kernel.frames[0];
	sample->arg1 = sample->arg0 ? 0 : task->user.frames[0];
	if (is_idle)
		sample->context = DTP_CONTEXT_IDLE;
	else
		sample->context = sample->arg0 ? DTP_CONTEXT_KERNEL : DTP_CONTEXT_USER;
	scene->task_count++;
}

static void read_line(struct scene *scene, char *rest)
{
	const char *word = strsep(&rest, " ");

	if (!strcmp(word, "task") || !strcmp(word, "idle"))
		read_task(scene, !strcmp(word, "idle"), rest);
	else if (!strcmp(word, "speed"))
		scene->speed = number(rest);
	else if (!strcmp(word, "drop"))
		scene->drops = number(rest);
	else if (!strcmp(word, "cue"))
		scene->cue_ns = number(rest) * NS_PER_MS;
	else if (*word)
		refuse("%s: unknown word", word);
}

bool scene_refresh(struct scene *scene)
{
	struct dtp_file_identity source = fed_identity(stage_path("scene"));
	char line[LINE_BYTES];
	FILE *file;

	if (!memcmp(&source, &scene->source, sizeof(source)))
		return false;
	memset(scene, 0, sizeof(*scene));
	scene->source = source;
	scene->speed = 1;
	file = open_on_stage("scene");
	while (fgets(line, sizeof(line), file)) {
		line[strcspn(line, "\n")] = '\0';
		read_line(scene, line);
	}
	fclose(file);
	return true;
}

struct scene_task *scene_task_at(struct scene *scene, uint32_t cpu, uint64_t period)
{
	struct scene_task *task, *end = scene->tasks + scene->task_count;
	uint64_t round = 0;

	for (task = scene->tasks; task < end; task++)
		round += task->sample.record.cpu == cpu ? task->turn : 0;
	if (!round)
		return NULL;
	period %= round;
	for (task = scene->tasks; task < end; task++) {
		if (task->sample.record.cpu != cpu)
			continue;
		if (period < task->turn)
			return task;
		period -= task->turn;
	}
	return NULL;
}
