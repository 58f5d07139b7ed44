// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Usage: java Cases CASE SECONDS LIBRARY. Each case runs for so much CPU time.

import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;

public class Cases {
	static long budget, sink, lastLook;

	// The library's own way takes seconds to load under an emulator.
	static native long cpuTime();

	static long after(long nanoseconds) {
		return cpuTime() + nanoseconds;
	}

	// The system call is made seldom, since it draws samples on a busy machine.
	static boolean isBefore(long end) {
		if (System.nanoTime() - lastLook < 20000000)
			return true;
		lastLook = System.nanoTime();
		return cpuTime() < end;
	}

	// The step varies, so the loop keeps its safepoint under every collector.
	public static long spin(long rounds) {
		long x = rounds;
		while (rounds > 0) { x = x * x % 1000003 + 7; rounds -= 1 + (x >>> 62); } // hot line
		return x;
	}

	static void seventy() { sink += spin(70000); }
	static void twenty() { sink += spin(20000); }
	static void ten() { sink += spin(10000); }

	static void split() {
		for (long end = after(budget); isBefore(end);) {
			seventy();
			twenty();
			ten();
		}
	}

	static long inner(int rounds) {
		return spin(rounds) + 1; // inner's call
	}

	static long outer(int rounds) {
		return inner(rounds) + 1;
	}

	static void inlined() {
		for (int i = 0; i < 20000; i++)
			sink += outer(2);
		for (long end = after(budget); isBefore(end);)
			sink += outer(100000);
	}

	interface Shape { int sides(); }
	static class Line implements Shape { public int sides() { return 1; } }
	static class Angle implements Shape { public int sides() { return 2; } }
	static class Triangle implements Shape { public int sides() { return 3; } }

	static int count(Shape[] shapes) {
		int sum = 0;
		for (int i = 0; i < 3000; i++)
			sum += shapes[i % 3].sides();
		return sum;
	}

	// Nearly all its time goes in prologues, epilogues, dispatch stubs and adapters.
	static void calls() {
		Shape[] shapes = { new Line(), new Angle(), new Triangle() };
		for (long end = after(budget); isBefore(end);)
			sink += count(shapes);
	}

	static void copy(long[] from, long[] to) {
		System.arraycopy(from, 0, to, 0, from.length);
	}

	static void stubs() {
		long[] small = new long[9], from = new long[100000], to = new long[100000];
		for (int i = 0; i < 20000; i++)
			copy(small, to);
		for (long end = after(budget); isBefore(end);)
			copy(from, to);
	}

	static void library() {
		Map<Integer, Integer> map = new HashMap<>();
		for (long end = after(budget); isBefore(end);)
			for (int i = 0; i < 10000; i++)
				map.put(i * 4096, i);
	}

	static native long nativeSpin(long rounds);
	static native long nativeCallBack(long rounds);

	static long calledBack(long rounds) { return spin(rounds); }

	static void jni() {
		for (int i = 0; i < 1000; i++)
			sink += nativeSpin(1) + nativeCallBack(1);
		for (long end = after(budget); isBefore(end);)
			sink += nativeSpin(300000) + nativeCallBack(100000);
	}

	static class Base { int value() { return 1; } }
	static class Derived extends Base { int value() { return 2; } }

	static void overturn(boolean isLast) throws Exception {
		if (!isLast)
			return;
		Class.forName("Cases$Derived");
		for (long end = after(budget); isBefore(end);)
			sink += spin(100000);
	}

	static int assume(Base base, boolean isLast) throws Exception {
		int value = base.value();
		overturn(isLast); // assume's call
		return value + base.value();
	}

	// assume() is compiled as if Base had no subclass, and is on the stack when one is loaded.
	static void deoptimised() throws Exception {
		Base base = new Base();
		for (int i = 0; i <= 20000; i++)
			sink += assume(base, i == 20000);
	}

	public static class First implements Runnable {
		public void run() { sink(spin(20000)); }
	}

	public static class Other implements Runnable {
		public void run() { sink(spin(20000)); }
	}

	public static void sink(long value) { sink += value; }

	static class Loader extends ClassLoader {
		Runnable create(String name) throws Exception {
			try (InputStream in = Cases.class.getResourceAsStream(name + ".class")) {
				byte[] bytes = in.readAllBytes();
				return (Runnable)defineClass(name, bytes, 0, bytes.length).getConstructor().newInstance();
			}
		}
	}

	static void repeat(Runnable task) {
		for (long end = after(budget / 8); isBefore(end);)
			task.run();
	}

	static void runFirst() throws Exception { repeat(new Loader().create("Cases$First")); }
	static void runOther() throws Exception { repeat(new Loader().create("Cases$Other")); }

	// Each class is unloaded, with its code, before the other is loaded.
	static void reused() throws Exception {
		for (int i = 0; i < 4; i++) {
			runFirst();
			System.gc();
			runOther();
			System.gc();
		}
	}

	static void threads() throws Exception {
		Thread thread = new Thread(Cases::split);
		thread.start();
		thread.join();
	}

	public static void main(String[] arguments) throws Exception {
		budget = (long)(Double.parseDouble(arguments[1]) * 1e9);
		System.load(arguments[2]);
		switch (arguments[0]) {
		case "split" -> split();
		case "inlined" -> inlined();
		case "calls" -> calls();
		case "stubs" -> stubs();
		case "library" -> library();
		case "jni" -> jni();
		case "deoptimised" -> deoptimised();
		case "reused" -> reused();
		case "threads" -> threads();
		default -> throw new IllegalArgumentException(arguments[0]);
		}
	}
}
