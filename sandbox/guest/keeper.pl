# Usage: perl -e RELAY -e KEEPER PRCTL IOPRIO_GET, with the numbers of those two system calls.
#
# The first process of a cell, which no command can signal. It runs the commands that arrive on stdin, one at a time,
# and answers with frames: "o" for stdout, "e" for stderr, and "x" for the exit status once nothing of the command is
# left. It exits with 0 only between commands: when stdin ends, or the cell is no longer as good as new.
my ($PRCTL, $IOPRIO_GET) = map { 0 + $_ } @ARGV;
my ($PR_SET_DUMPABLE, $NO_HANG) = (4, 1);
$| = 1;

# Commands run as the same user, and could otherwise open the keeper's pipes and memory through /proc.
syscall($PRCTL, $PR_SET_DUMPABLE, 0) == 0 or die "sandbox: cannot shield the keeper\n";

my $as_new = condition();
my @request = request();
do {
  answer("x", watch(start(@request)));
  exit if condition() ne $as_new;
  @request = request();
} while condition() eq $as_new;

# What would tell this cell from a new one.
sub condition {
  join "\0",
    # A mount is lost when the user replaces the file under it, as git does with its config.
    proc("self/mountinfo"),
    # What outlives a process: traces of connections, shared memory, semaphores, queues and keys.
    (map { proc($_) } qw(net/dev sysvipc/shm sysvipc/sem sysvipc/msg)), names_in("/dev/mqueue"), proc("keys") =~ tr/\n//,
    # What a command can change about the keeper, and the next would inherit: limits, priorities and processors.
    (map { proc("self/$_") } qw(limits oom_score_adj autogroup)), (split " ", proc("self/stat"))[18, 40],
    proc("self/status") =~ /^Cpus_allowed:(.*)/m, syscall($IOPRIO_GET, 1, 0);
}

# Returns the command's process and its pipes. `$socket` leads to its proxy, if it has one.
sub start {
  my ($socket, $count, @words) = @_;
  pipe(my $out, my $its_out) && pipe(my $err, my $its_err) or die "sandbox: cannot make a pipe: $!\n";
  my $process = fork() // die "sandbox: cannot start the command: $!\n";
  return ($process, o => $out, e => $err) if $process;

  open(STDIN, "<", "/dev/null") && open(STDOUT, ">&", $its_out) && open(STDERR, ">&", $its_err) or exit 127;
  close $_ for $out, $err, $its_out, $its_err;
  my @command = splice @words, 0, $count;
  %ENV = (%ENV, @words);
  length $socket ? relay($socket, @command) : become(@command);
}

# Passes on the command's output, and kills all that it leaves behind. Returns its exit status.
sub watch {
  my ($process, %pipes) = @_;
  my $status;
  while (1) {
    my $ended = waitpid -1, %pipes ? $NO_HANG : 0;
    $status = exit_status() if $ended == $process;
    # Anywhere but in a cell, this would reach all of the user's processes.
    kill "KILL", -1 if defined $status && $$ == 1;
    next if $ended > 0;

    my @ready = readable($ended < 0 ? 0 : 0.05, %pipes);
    return $status if $ended < 0 && !@ready;
    for my $kind (@ready) {
      my $bytes;
      sysread($pipes{$kind}, $bytes, 65536) ? answer($kind, $bytes) : delete $pipes{$kind};
    }
  }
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

sub names_in {
  opendir my $folder, shift or return;
  readdir $folder;
}
