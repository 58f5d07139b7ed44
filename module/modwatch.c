// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "modwatch.h"

#include "compat/kernel.h"
#include "watermark.h"

static u32 state_of(unsigned long action)
{
	switch (action) {
	case MODULE_STATE_COMING:
		return DTP_MODULE_LOADING;
	case MODULE_STATE_LIVE:
		return DTP_MODULE_LIVE;
	default:
		return DTP_MODULE_GONE;
	}
}

static int module_changed(struct notifier_block *notifier, unsigned long action, void *data)
{
	struct dtp_modwatch *watch = container_of(notifier, struct dtp_modwatch, notifier);
	const struct module *module = data;
	struct dtp_module notice = {
		.text_address = (unsigned long)dtp_module_text(module),
		.text_bytes = dtp_module_text_size(module),
		.init_address = (unsigned long)dtp_module_init(module),
		.init_bytes = dtp_module_init_size(module),
		.state = state_of(action),
	};
	unsigned long flags;

	strscpy_pad(notice.name, module->name, sizeof(notice.name));
	local_irq_save(flags);
	dtp_record_init(&notice.record, DTP_RECORD_MODULE, sizeof(notice), 0, dtp_write_begin());
	if (!dtp_stream_notice(watch->stream, &notice.record))
		atomic64_inc(&watch->lost);
	dtp_write_end();
	local_irq_restore(flags);
	return NOTIFY_OK;
}

void dtp_modwatch_start(struct dtp_modwatch *watch, struct dtp_stream *stream)
{
	watch->stream = stream;
	watch->notifier.notifier_call = module_changed;
	register_module_notifier(&watch->notifier);
}

void dtp_modwatch_stop(struct dtp_modwatch *watch)
{
	if (watch->stream)
		unregister_module_notifier(&watch->notifier);
}
