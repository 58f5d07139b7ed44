// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The histograms of quantize(), lquantize() and llquantize(). */
#include "d/run/print.h"

#include <inttypes.h>

#include "d/run/aggregate.h"
#include "d/scale.h"

#define BAR "@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@"
#define BAR_WIDTH ((int)sizeof(BAR) - 1)

struct chart {
	size_t first, last; /* the buckets to show */
	unsigned __int128 total; /* of the counts, without their signs */
	int left, right; /* the columns on each side of the axis */
};

static uint64_t size_of_count(int64_t count)
{
	return count < 0 ? -(uint64_t)count : (uint64_t)count;
}

static void choose_rows(struct chart *chart, const struct scale *scale, const uint64_t *counts)
{
	size_t first = 0, last = scale->bucket_count - 1;

	if (chart->total) {
		while (!counts[first])
			first++;
		while (!counts[last])
			last--;
	} else {
		first = last = scale->kind == SCALE_POWERS ? POWERS_ZERO_BUCKET : 1;
	}
	chart->first = first - (first > 0);
	chart->last = last + (last < scale->bucket_count - 1);
}

static struct chart lay_out(const struct scale *scale, const uint64_t *counts)
{
	bool negatives = false, positives = false;
	struct chart chart = { 0 };

	for (size_t i = 0; i < scale->bucket_count; i++) {
		chart.total += size_of_count(counts[i]);
		negatives |= (int64_t)counts[i] < 0;
		positives |= (int64_t)counts[i] > 0;
	}
	if (negatives)
		chart.left = positives ? BAR_WIDTH / 2 : BAR_WIDTH;
	chart.right = BAR_WIDTH - chart.left;
	choose_rows(&chart, scale, counts);
	return chart;
}

/* Rounded half up. */
static int bar_length(const struct chart *chart, int64_t count, int columns)
{
	unsigned __int128 doubled = (unsigned __int128)size_of_count(count) * columns * 2;
	int length = 0;

	while (length < columns && doubled >= chart->total * (2 * length + 1))
		length++;
	return length;
}

static void print_label(FILE *out, const struct scale *scale, size_t bucket)
{
	char label[sizeof(">= -9223372036854775808")];
	const char *relation = "";

	if (scale->kind != SCALE_POWERS && bucket == 0)
		relation = "< ";
	else if (scale->kind != SCALE_POWERS && bucket == scale->bucket_count - 1)
		relation = ">= ";
	snprintf(label, sizeof(label), "%s%" PRId64, relation, scale_label(scale, bucket));
	fprintf(out, "%16s ", label);
}

static void print_bar(FILE *out, const struct chart *chart, int64_t count)
{
	int left = count < 0 ? bar_length(chart, count, chart->left) : 0;
	int right = count > 0 ? bar_length(chart, count, chart->right) : 0;

	fprintf(out, "%*.*s|%-*.*s", chart->left, left, BAR, chart->right, right, BAR);
}

void print_histogram(FILE *out, const struct aggregate *aggregate, const uint64_t *counts)
{
	const struct scale *scale = aggregate->declared->scale;
	struct chart chart = lay_out(scale, counts);

	fprintf(out, "\n%16s %41s %-9s\n", "value", "------------- Distribution -------------",
		"count");
	for (size_t i = chart.first; i <= chart.last; i++) {
		print_label(out, scale, i);
		print_bar(out, &chart, counts[i]);
		fprintf(out, " %-9" PRId64 "\n", aggregate_normalized(aggregate, counts[i]));
	}
}
