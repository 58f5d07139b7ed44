// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/tree.h"

#include <err.h>
#include <search.h>
#include <stdlib.h>

static void *item_of(void *const *node)
{
	return node ? *node : NULL;
}

void *tree_find(const struct tree *tree, const void *pattern)
{
	return item_of(tfind(pattern, &tree->root, tree->compare));
}

void tree_add(struct tree *tree, void *item)
{
	if (!tsearch(item, &tree->root, tree->compare))
		errx(EXIT_FAILURE, "out of memory");
}

void tree_remove(struct tree *tree, const void *item)
{
	tdelete(item, &tree->root, tree->compare);
}

void *tree_any(const struct tree *tree)
{
	return item_of(tree->root);
}
