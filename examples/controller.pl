# Simulates a PID controller that pulls a mass on a spring from 0 to 1, with a motor of limited force.
use strict;
use warnings;

my ($proportional, $integral, $derivative) = @ARGV;
my ($position, $speed, $error_sum, $cost, $overshoot, $dt) = (0, 0, 0, 0, 0, 0.01);

for my $tick (1 .. 1000) {
    my $error = 1 - $position;
    $error_sum += $error * $dt;
    my $force = $proportional * $error + $integral * $error_sum - $derivative * $speed;
    $force = $force > 5 ? 5 : $force < -5 ? -5 : $force;
    $speed += ($force - 0.4 * $speed - 2 * $position) * $dt;
    $position += $speed * $dt;
    $cost += abs($error) * $dt;
    $overshoot = $position - 1 if $position - 1 > $overshoot;
}

# The last line is the result: a number, or metrics with the objective under "value".
printf qq({"value": %.9g, "overshoot": %.9g}\n), $cost, $overshoot;
