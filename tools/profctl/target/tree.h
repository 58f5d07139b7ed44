/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A set of the caller's items, which can also leave it. */
#ifndef PROFCTL_TARGET_TREE_H
#define PROFCTL_TARGET_TREE_H

struct tree {
	void *root;
	int (*compare)(const void *a, const void *b);
};

/* Returns the item that equals the pattern, or NULL. */
void *tree_find(const struct tree *tree, const void *pattern);
void tree_add(struct tree *tree, void *item);
void tree_remove(struct tree *tree, const void *item);

/* Returns NULL if the tree is empty. */
void *tree_any(const struct tree *tree);

#endif
