# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Usage: cases.pl CASE SECONDS. Repeats one kind of work for so much CPU time.
use strict;
use utf8;

sub spin {
	my $total = 0;
	for my $i (1 .. shift) {
		$total += $i * $i % 7; # hot line
	}
	return $total;
}

sub seventy { spin(7000) }
sub twenty { spin(2000) }
sub ten { spin(1000) }

sub shares {
	seventy();
	twenty();
	ten();
}

package Shape {
	use overload '+' => \&add;

	sub add { main::spin(5000) }

	sub area {
		my $rounds = 5000;
		my sub lexical { main::spin(shift) }
		return sub { lexical($rounds) }->();
	}
}

sub methods { Shape->area }
sub overloaded { bless([], 'Shape') + 1 }

sub evals {
	eval { eval 'spin(5000); 1' or die };
}

sub compare { spin(2000) && $a <=> $b }
sub sort_sub { my @sorted = sort compare 3, 1, 2 }
sub sort_block { my @sorted = sort { compare() } 3, 1, 2 }

sub guarded { eval { spin(5000) } }

sub callback {
	require List::Util;
	List::Util::first(sub { !guarded() }, 1 .. 3);
}

sub extension {
	require Digest::MD5;
	Digest::MD5::md5('x' x 1000000);
}

sub handler { spin(20000) }

sub signal {
	local $SIG{USR1} = \&handler;
	kill USR1 => $$;
	return;
}

sub worker { spin(300000) }

sub in_threads {
	require threads;
	$_->join for map { threads->create(\&worker) } 1, 2;
}

sub été { 函数() }
sub 函数 { spin(5000) }

sub from_a { spin(2000) }
sub from_b { spin(2000) }

# Each is freed before the next is made, so they get the same addresses.
sub reused {
	eval qq(#line 1 "/made/$_.pl"\npackage Made_$_; sub { main::from_$_() }->()) for 'a', 'b';
}

sub nothing { }
sub brief { nothing() }
sub calls { brief() for 1 .. 1000 }

my $case = main->can(do { utf8::decode(my $name = shift); $name });
my $end = (times)[0] + shift;
$case->() while (times)[0] < $end;
