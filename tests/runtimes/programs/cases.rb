# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Usage: cases.rb CASE SECONDS [LIBRARY]. Repeats one kind of work for so much CPU time.

def spin(rounds)
  total = i = 0
  while i < rounds
    total += i * i % 7 + i * i % 5 # hot line
    i += 1
  end
  total
end

def seventy = spin(7000)
def twenty = spin(2000)
def ten = spin(1000)

def split
  seventy
  twenty
  ten
end

def blocks
  { rounds: 1000 }.each_value do |rounds|
    Array.new(3) { spin(rounds) }
  end
end

def c_method
  @numbers ||= Array.new(20_000) { rand }
  @numbers.sort
end

module Shapes
  module Round
    def roll = spin(5000)
  end

  class Circle
    include Round
    @made = 0

    def self.make
      "circle" =~ /c/
      new
    end

    def initialize = roll
  end
end

def classes = Shapes::Circle.make

Left, Right = Array.new(2) { Class.new { def work = spin(5000) } }

def left = Left.new.work
def right = Right.new.work

def shared
  left
  right
end

def worker = spin(200_000)
def threads = Array.new(2) { Thread.new { worker } }.each(&:join)

def produce
  loop { Fiber.yield spin(3000) }
end

def fibers
  @fiber ||= Fiber.new { produce }
  @fiber.resume
  ten
end

def native(name, *arguments)
  require "fiddle"
  @library ||= Fiddle.dlopen(ARGV[2])
  Fiddle::Function.new(@library[name], arguments, Fiddle::TYPE_LONG, need_gvl: true)
end

def extension
  @function ||= native("native_spin", 5)
  @function.call(1_000_000)
end

def called_back(rounds) = spin(rounds)

def callback
  @function ||= native("native_call_back", 1, 5)
  @closure ||= Fiddle::Closure::BlockCaller.new(5, [5]) { |rounds| called_back(rounds) }
  @function.call(@closure, 20_000)
end

def descend(depth) = depth.zero? ? spin(100_000) : descend(depth - 1)
def deep = descend(400)

def 函数 = spin(5000)
def été = 函数

def from_a = spin(3000)
def from_b = spin(3000)

def reused
  %w[a b].each do |name|
    eval("def made_#{name} = from_#{name}; made_#{name}; undef made_#{name}", nil, "#{name}.rb")
    GC.start(full_mark: false)
  end
end

# Its call is far enough in to be in the third block of the index of lines.
eval("def long(n)\n#{"n += 1\n" * 300}yield\n#{"n += 1\n" * 10}end", nil, "long.rb")

def witness
  @told ||= caller_locations.each { puts "#{File.basename(_1.path)}:#{_1.lineno} #{_1.base_label}" }
  spin(20_000)
end

def backtrace
  long(0) do
    raise "once"
  rescue RuntimeError
    witness
  end
end

def now = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)

# The first round may load a library, and so does not count.
def main
  begin
    send(ARGV[0])
    finish ||= now + Float(ARGV[1])
  end while now < finish
end

main
