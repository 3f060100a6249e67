# Usage: perl -e RELAY -e 'relay(@ARGV)' SOCKET COMMAND...
#
# Runs COMMAND with an HTTP proxy on a loopback port that passes its connections on to the unix SOCKET, which is
# the only way out of the sandbox. With an empty SOCKET there is none. This runs before every command, which is why it is
# Perl with no modules: nothing else that nearly every Linux has can open a port as quickly. The numbers are Linux's.
# keeper.pl uses its parts.
my ($UNIX, $INET, $STREAM, $NO_HANG) = (1, 2, 1, 1);

# A descriptor that agentcore inherited from the user's shell would lead outside.
for my $number (grep { $_ > 2 } names_in("/proc/self/fd")) {
  open(my $inherited, "<&=", $number) or next;
  close $inherited;
}

sub relay {
  my ($socket, @command) = @_;
  become(\@command) if !length $socket;
  my ($listener, %variables) = open_port();
  my $process = fork() // die "sandbox: cannot start the command: $!\n";
  become(\@command, %variables) if !$process;
  while (1) {
    while ((my $ended = waitpid -1, $NO_HANG) > 0) {
      exit exit_status() if $ended == $process;
    }
    admit($listener, $socket) if readable(0.05, port => $listener);
  }
}

# Returns a listener, and the variables that name it as the proxy.
sub open_port {
  my $listener;
  socket($listener, $INET, $STREAM, 0) && bind($listener, loopback(0)) && listen($listener, 128)
    or die "sandbox: cannot open the proxy's port: $!\n";
  my $url = "http://127.0.0.1:" . port_of($listener);
  $listener, map { $_ => $url } qw(HTTP_PROXY HTTPS_PROXY http_proxy https_proxy);
}

# Hands a waiting connection to a process of its own.
sub admit {
  my ($listener, $socket) = @_;
  accept my $client, $listener or return;
  return if fork() // 1;
  $SIG{CHLD} = $SIG{PIPE} = "IGNORE";
  serve($client, port_of($listener), $socket);
  exit;
}

sub become {
  my ($command, %variables) = @_;
  @ENV{keys %variables} = values %variables;
  exec { $command->[0] } @$command or print STDERR "$command->[0]: $!\n";
  exit 127;
}

sub exit_status { $? & 127 ? 128 + ($? & 127) : $? >> 8 }

# The names of the handles that can be read. A child's end cuts the wait short, and the time-out covers one just before it.
sub readable {
  my ($seconds, %handles) = @_;
  local $SIG{CHLD} = sub { };
  my $bits = "";
  vec($bits, fileno $_, 1) = 1 for values %handles;
  my $count = select $bits, undef, undef, $seconds;
  grep { $count > 0 && vec $bits, fileno $handles{$_}, 1 } keys %handles;
}

sub names_in {
  opendir my $folder, shift or return;
  readdir $folder;
}

sub loopback { pack "S n C4 x8", $INET, shift, 127, 0, 0, 1 }
sub port_of { unpack "x2 n", getsockname shift }

sub serve {
  my ($client, $own_port, $socket) = @_;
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
    # The path of a socket may be only 107 bytes long.
    my ($folder, $name) = $socket =~ m{^(.*)/(.*)$}s;
    chdir $folder;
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
