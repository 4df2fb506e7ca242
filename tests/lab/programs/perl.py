from debian import Image, Tree

PERL: Tree = {
    "usr/local/bin/perl": "->/usr/bin/perl",
    "opt/links/lib/Links/Reply.pm": 'package Links::Reply;\nsub up { "HTTP/1.0 200 OK\\r\\n\\r\\nup" }\n1;\n',
    "opt/links/bin/migrate.pl": '#!/usr/bin/env perl\nprint "migrated\\n";\n',
    "opt/links/bin/server.pl": r"""#!/usr/bin/env perl
use strict;
use lib "/opt/links/lib";
use IO::Socket::INET;
use Links::Reply;
$SIG{PIPE} = "IGNORE";
my $server = IO::Socket::INET->new(LocalPort => 5000, Listen => 16, ReuseAddr => 1) or die "listen: $!";
while (my $client = $server->accept) {
  while (<$client>) { last if /^\r?$/ }
  print $client Links::Reply::up();
}
"""}
IMAGES = {
    "perl": Image("debian", "perl-base", PERL, "app:1000", User="app", WorkingDir="/opt/links", Cmd=["perl", "bin/server.pl"],
                  ExposedPorts={"5000/tcp": {}}),
}
