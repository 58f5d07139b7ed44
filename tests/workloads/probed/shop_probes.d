/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
provider shop {
	probe request__start(const char *kind, int number);
	probe request__done();
};
