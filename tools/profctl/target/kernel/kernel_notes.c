// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/kernel/kernel_notes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

#define NOTE_ALIGNMENT 4U

/* Returns false at the end of the notes. Leaves the id empty for a note of another kind. */
static bool read_note(FILE *notes, struct build_id *id)
{
	char body[1024];
	Elf64_Nhdr note;
	size_t size;

	if (fread(&note, sizeof(note), 1, notes) != 1)
		return false;
	size = roundup((size_t)note.n_namesz, NOTE_ALIGNMENT) +
	       roundup((size_t)note.n_descsz, NOTE_ALIGNMENT);
	if (size > sizeof(body) || fread(body, 1, size, notes) != size)
		return false;
	if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
	    !memcmp(body, ELF_NOTE_GNU, note.n_namesz) && note.n_descsz <= sizeof(id->bytes)) {
		id->size = note.n_descsz;
		memcpy(id->bytes, body + note.n_namesz, id->size);
	}
	return true;
}

struct build_id kernel_build_id(const char *module)
{
	char *path = strcmp(module, "vmlinux") != 0 ?
			     xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module) :
			     xstrdup("/sys/kernel/notes");
	FILE *notes = fopen(path, "re");
	struct build_id id = {};

	free(path);
	if (!notes)
		return id;
	while (!id.size && read_note(notes, &id))
		;
	fclose(notes);
	return id;
}
