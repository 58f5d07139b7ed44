// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The native methods of Cases.java. */
#include <time.h>

/* JNI fixes the places in its table of functions, so no JDK's header is needed. */
struct jni {
	void *before[113];
	void *(*get_static_method)(struct jni **env, void *owner, const char *name,
				   const char *signature);
	void *between[21];
	long (*call_static_long)(struct jni **env, void *owner, void *method, ...);
};

long Java_Cases_cpuTime(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

long Java_Cases_nativeSpin(struct jni **env, void *cases, long rounds)
{
	volatile long sum = 0;

	(void)env;
	(void)cases;
	for (long i = 0; i < rounds; i++)
		sum += i;
	return sum;
}

long Java_Cases_nativeCallBack(struct jni **env, void *cases, long rounds)
{
	void *method = (*env)->get_static_method(env, cases, "calledBack", "(J)J");

	return (*env)->call_static_long(env, cases, method, rounds) + 1;
}
