// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/module_notifier.h"

#include "compat/kernel.h"
#include "ring/writer.h"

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

static int module_changed(struct notifier_block *block, unsigned long action, void *data)
{
	struct dtp_module_notifier *notifier =
		container_of(block, struct dtp_module_notifier, block);
	const struct module *module = data;
	struct dtp_module notice = {
		.text_address = (unsigned long)dtp_module_text(module),
		.text_bytes = dtp_module_text_size(module),
		.init_address = (unsigned long)dtp_module_init(module),
		.init_bytes = dtp_module_init_size(module),
		.state = state_of(action),
	};

	strscpy_pad(notice.name, module->name, sizeof(notice.name));
	if (!dtp_write_notice(notifier->stream, &notice.record, DTP_RECORD_MODULE, sizeof(notice),
			      0))
		atomic64_inc(&notifier->lost);
	return NOTIFY_OK;
}

void dtp_module_notifier_start(struct dtp_module_notifier *notifier, struct dtp_stream *stream)
{
	notifier->stream = stream;
	notifier->block.notifier_call = module_changed;
	register_module_notifier(&notifier->block);
}

void dtp_module_notifier_stop(struct dtp_module_notifier *notifier)
{
	if (notifier->stream)
		unregister_module_notifier(&notifier->block);
}
