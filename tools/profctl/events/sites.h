/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Puts a catalog's sites into the module, and makes hits of their records. */
#ifndef PROFCTL_EVENTS_SITES_H
#define PROFCTL_EVENTS_SITES_H

#include "events/device.h"
#include "events/event.h"

struct catalog;
struct sites;

/* The request is the DTP_UPROBE that the device has as that probe. */
struct sites *sites_create(struct catalog *catalog, struct device *device, uint32_t probe,
			   const struct probe_request *request);
void sites_destroy(struct sites *sites);

must_check struct error *sites_place(struct sites *sites);

/* Places the sites of what has been loaded since. What goes wrong is a notice. */
void sites_catch_up(struct sites *sites);

/* The same if threads wait for it, and then lets them go on. */
must_check struct error *sites_serve_holds(struct sites *sites, const struct dtp_sync *sync);

/*
 * Gives a decoded sample of the DTP_UPROBE its hit, which lasts until the next call. Returns false
 * if it has none that can be used. Other samples are left alone.
 */
bool sites_complete(struct sites *sites, const struct dtp_record *record, struct event *event);

#endif
