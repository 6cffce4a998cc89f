/** The system calls that Deno cannot make. These scripts load no module, so each starts in 2 ms. */

const CALLS = {
  x86_64: { sendmsg: 46, recvmsg: 47, setns: 308 },
  aarch64: { sendmsg: 211, recvmsg: 212, setns: 268 },
}[Deno.build.arch];

/** Sends text with a descriptor beside it (SCM_RIGHTS), and names the keeper's socket in the working folder. */
const PASSING = String.raw`
my $door = pack("S Z108", 1, "keeper");
sub pass {
  my ($to, $text, $handle) = @_;
  my ($parts, $rights) = (pack("P Q", $text, length $text), pack("Q i i i x4", 20, 1, 1, fileno $handle));
  syscall(${CALLS.sendmsg}, fileno $to, my $message = pack("x16 P Q P Q x8", $parts, 1, $rights, 24), 0) > 0
    or die "sendmsg: $!\n";
}`;

/**
 * Keeps a namespace, and listens there on request. No confined process can see it.
 *
 * - It prints `ready PID INODE`.
 * - `listen ID ADDRESS PORT` is answered with `listening ID` or `taken ID`. An address outside the loopback range is
 *   first added to the interface (SIOCSIFADDR, SIOCSIFNETMASK). `close ID` undoes the listening.
 * - It prints `wanted` when a first client waits. Once the courier has brought it a channel, it sends every listener
 *   there, in the form in which Node passes handles between processes.
 */
export const KEEPER = String.raw`${PASSING}
$| = 1;
my ($entry, $channel, $wanted, $input, %held);
socket($entry, 1, 1, 0) and bind($entry, $door) and listen($entry, 1) or die "Cannot listen: $!\n";
printf "ready %d %d\n", $$, (stat "/proc/self/ns/net")[1];
sub listener {
  my ($id, $address, $port) = @_;
  my $family = $address eq "::1" ? 10 : 2;
  my $ip = $family == 10 ? pack("x19 C x4", 1) : pack("C4 x8", split(/\./, $address));
  socket(my $socket, $family, 1, 0) or return;
  if ($address !~ /^(127\.|::1)/) {
    ioctl($socket, 0x8916, my $added = pack("a16 S n a20", "lo:$id", 2, 0, $ip));
    ioctl($socket, 0x891c, my $mask = pack("a16 S n N x16", "lo:$id", 2, 0, 0xffffffff));
  }
  setsockopt($socket, 1, 2, 1);
  bind($socket, pack("S n", $family, $port) . $ip) and listen($socket, 4096) and $held{$id} = $socket;
}
while (1) {
  my $ready = "";
  vec($ready, fileno $_, 1) = 1 for \*STDIN, $entry, $wanted ? () : values %held;
  select($ready, undef, undef, undef) > 0 or next;
  if (grep { vec($ready, fileno $_, 1) } values %held) { print "wanted\n"; $wanted = 1 }
  if (vec($ready, fileno $entry, 1)) {
    accept(my $courier, $entry);
    my ($byte, $rights) = (pack("x"), pack("x24"));
    my $parts = pack("P Q", $byte, 1);
    syscall(${CALLS.recvmsg}, fileno $courier, my $message = pack("x16 P Q P Q x8", $parts, 1, $rights, 24), 0) > 0
      and open($channel, ">&=", unpack("x16 i", $rights)) or die "recvmsg: $!\n";
  }
  if (vec($ready, 0, 1)) {
    sysread(STDIN, $input, 4096, length $input) or exit;
    while ($input =~ s/^(\w+) (.*)\n//) {
      my ($verb, $id, @place) = ($1, split(/ /, $2));
      if ($verb eq "close") { delete $held{$id} } else { print listener($id, @place) ? "listening" : "taken", " $id\n" }
    }
  }
  next unless $channel;
  pass($channel, qq({"cmd":"NODE_HANDLE","type":"net.Server","msg":$_}\n), delete $held{$_}) for keys %held;
}`;

/** Takes the channel that Node gives a child to the keeper, and stays so that the channel does. */
export const COURIER = String.raw`${PASSING}
my ($channel, $keeper);
open($channel, "+<&=", $ENV{NODE_CHANNEL_FD}) and socket($keeper, 1, 1, 0) and connect($keeper, $door) or die "$!\n";
pass($keeper, "-", $channel);
1 while <$channel>;`;

/**
 * Given the keeper's pid and inode, runs the rest of its arguments in the keeper's network. Unless it is root it goes by
 * way of the user namespace that owns that network (NS_GET_USERNS). The inode proves that the pid is still the keeper's.
 */
export const JOINER = String.raw`
my ($pid, $inode) = splice(@ARGV, 0, 2);
my $net;
open($net, "<", "/proc/$pid/ns/net") and (stat $net)[1] == $inode
  or die "The network of this run has ended. Run it again.\n";
sub enter { syscall(${CALLS.setns}, $_[0] + 0, 0) == 0 }
enter(fileno $net) or enter(ioctl($net, 0xb701, 0)) and enter(fileno $net)
  or die "Cannot enter the network of this run: $!\n";
exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\n"`;
