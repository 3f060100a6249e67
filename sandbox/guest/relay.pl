# Usage: relay.pl SOCKET COMMAND...
#
# Runs COMMAND with an HTTP proxy on a loopback port that passes its connections on to the unix SOCKET, which is
# the only way out of the sandbox. This runs before every command, which is why it is Perl with no modules: nothing
# else that nearly every Linux has can open a port as quickly. The numbers are Linux's.
my ($UNIX, $INET, $STREAM, $NO_HANG) = (1, 2, 1, 1);
my ($folder, $name) = shift =~ m{^(.*)/(.*)$}s;
sub loopback { pack "S n C4 x8", $INET, shift, 127, 0, 0, 1 }

my $listener;
socket($listener, $INET, $STREAM, 0) && bind($listener, loopback(0)) && listen($listener, 128)
  or die "sandbox: cannot open the proxy's port: $!\n";
my $own_port = unpack "x2 n", getsockname $listener;

my $command = fork() // die "sandbox: cannot start the command: $!\n";
if (!$command) {
  $ENV{$_} = $ENV{+lc} = "http://127.0.0.1:$own_port" for "HTTP_PROXY", "HTTPS_PROXY";
  exec { $ARGV[0] } @ARGV or print STDERR "$ARGV[0]: $!\n";
  exit 127;
}

# The signal cuts the wait short. The time-out covers a signal that comes just before it.
$SIG{CHLD} = sub { };
vec(my $watched, fileno $listener, 1) = 1;
while (1) {
  while ((my $ended = waitpid -1, $NO_HANG) > 0) {
    exit($? & 127 ? 128 + ($? & 127) : $? >> 8) if $ended == $command;
  }
  next unless select(my $ready = $watched, undef, undef, 0.05) > 0;
  accept my $client, $listener or next;
  next if fork() // 1;
  $SIG{CHLD} = $SIG{PIPE} = "IGNORE";
  # The path of a socket may be only 107 bytes long.
  chdir $folder;
  serve($client);
  exit;
}

sub serve {
  my ($client) = @_;
  my ($head, $server) = ("");
  while ($head !~ /\r\n\r\n/ && length $head < 65536) {
    sysread $client, $head, 65536, length $head or last;
  }

  # A server that the command itself started is inside the sandbox, where the host's proxy cannot see it.
  my ($port) = $head =~ m{^\w+ (?:http://)?(?:localhost|127\.0\.0\.1):(\d+)[ /]};
  if ($port && $port != $own_port && socket($server, $INET, $STREAM, 0) && connect($server, loopback($port))) {
    if ($head =~ s/^CONNECT .*?\r\n\r\n//s) {
      syswrite $client, "HTTP/1.1 200 OK\r\n\r\n";
    } else {
      $head =~ s{ http://[^/ ]+/?(.*\r\n)}{ /$1Connection: close\r\n};
    }
  } else {
    socket($server, $UNIX, $STREAM, 0) && connect($server, pack "S Z*", $UNIX, $name) or return;
  }
  my $child = fork() // return;
  $child ? copy($client, $server, $head) : copy($server, $client, "");
}

sub copy {
  my ($from, $to, $bytes) = @_;
  while (length $bytes or sysread $from, $bytes, 65536) {
    my $written = syswrite($to, $bytes) // return shutdown $from, 0;
    substr $bytes, 0, $written, "";
  }
  shutdown $to, 1;
}
