# Usage: perl -e RELAY -e KEEPER PRCTL IOPRIO_GET, with the numbers of those two system calls.
#
# The first process of a cell, which no command can signal. It runs the commands that arrive on stdin, one at a time,
# and answers with frames: "o" for stdout, "e" for stderr, and "x" for the exit status once nothing of the command is
# left. It exits with 0 only between commands: when stdin ends, or the cell is no longer as good as new.
my ($PRCTL, $IOPRIO_GET) = map { 0 + $_ } @ARGV;
my ($PR_SET_DUMPABLE, $NO_HANG) = (4, 1);
$| = 1;
# Its arguments are this whole script, in which a command's `pgrep -f server` would find a match.
$0 = "init";

# Commands run as the same user, and could otherwise open the keeper's pipes and memory through /proc.
syscall($PRCTL, $PR_SET_DUMPABLE, 0) == 0 or die "sandbox: cannot shield the keeper\n";

# A mount is lost when the user replaces the file under it, as git does with its config.
my ($mounts, $traces) = (proc("self/mountinfo"), traces());
my @request = request();
do {
  answer("x", run(@request));
  exit if traces() ne $traces;
  @request = request();
} while proc("self/mountinfo") eq $mounts;

# What a command can leave for the next to find.
sub traces {
  join "\0",
    # What outlives a process: connections, shared memory, semaphores, queues and keys.
    (map { proc($_) } qw(net/dev sysvipc/shm sysvipc/sem sysvipc/msg)), names_in("/dev/mqueue"), proc("keys") =~ tr/\n//,
    # What commands inherit from the keeper: limits, priorities and processors.
    (map { proc("self/$_") } qw(limits oom_score_adj autogroup)), (split " ", proc("self/stat"))[18, 40],
    proc("self/status") =~ /^Cpus_allowed:(.*)/m, syscall($IOPRIO_GET, 1, 0);
}

# `$socket` leads to the command's proxy, if it has one. Returns the exit status.
sub run {
  my ($socket, $count, @words) = @_;
  my ($listener, %proxy) = length $socket ? open_port() : ();
  my ($process, %open) = start([splice @words, 0, $count], @words, %proxy);
  my ($status, $patience) = (undef, 0.001);
  while (1) {
    my $ended = waitpid -1, $NO_HANG;
    $status = exit_status() if $ended == $process;
    # Anywhere but in a cell, this would reach all of the user's processes.
    kill "KILL", -1 if defined $status && $$ == 1;
    next if $ended > 0;

    my $none_left = $ended < 0;
    my @ready = readable($none_left ? 0 : $patience, %open, $listener && !defined $status ? (port => $listener) : ());
    return $status if $none_left && !@ready;
    # A process ends just after its pipes do, which is when its signal is likeliest to be missed.
    $patience = @ready ? 0.001 : $patience < 0.05 ? 2 * $patience : $patience;
    for my $name (@ready) {
      if ($name eq "port") { admit($listener, $socket) }
      elsif (sysread $open{$name}, my $bytes, 65536) { answer($name, $bytes) }
      else { delete $open{$name} }
    }
  }
}

# Returns the command's process, and its pipes by the letters of their frames.
sub start {
  pipe(my $out, my $its_out) && pipe(my $err, my $its_err) or die "sandbox: cannot make a pipe: $!\n";
  my $process = fork() // die "sandbox: cannot start the command: $!\n";
  return ($process, o => $out, e => $err) if $process;
  open(STDIN, "<", "/dev/null") && open(STDOUT, ">&", $its_out) && open(STDERR, ">&", $its_err) or exit 127;
  become(@_);
}

sub request { split /\0/, take(unpack "N", take(4)), -1 }

sub take {
  my ($length, $bytes) = (shift, "");
  sysread STDIN, $bytes, $length - length $bytes, length $bytes or exit while length $bytes < $length;
  $bytes;
}

sub answer {
  print pack "a N/a", @_ or exit 1;
}

sub proc {
  open my $file, "<:unix", "/proc/$_[0]" or return "";
  my $text = "";
  1 while sysread $file, $text, 65536, length $text;
  $text;
}
