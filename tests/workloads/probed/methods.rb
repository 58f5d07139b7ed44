# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Calls whose number is known, of which some recurse, raise or sleep.
class Shop
  def price(n) = n * 2
  def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)
  def refuse = raise(ArgumentError)
  def nap = sleep(0.05)

  def order
    100.times { |n| price(n) }
    fib(10)
    5.times { refuse rescue nil }
    2.times { nap }
  end
end

Shop.new.order
