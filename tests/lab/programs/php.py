from debian import Image, SCRIPT, Tree, entrypoint

PHP: Tree = entrypoint("php") | {
    "usr/local/bin/php": "<-usr/bin/php8.2", "var/www/html/public/index.php": "<?php\necho 'up';\n",
    "var/www/html/vendor/autoload.php": "<?php\n", "var/www/html/storage": (33, 0o755),
    "var/www/html/artisan": "#!/usr/bin/env php\n<?php\nrequire __DIR__ . '/vendor/autoload.php';\n"
                            "while (($argv[1] ?? '') === 'queue:work') sleep(3);\n"}
IMAGES = {
    "php": Image("debian", "php8.2-cli tzdata", PHP, "www-data:33", WorkingDir="/var/www/html", Entrypoint=SCRIPT,
                 Cmd=["php", "-S", "0.0.0.0:8000", "-t", "public"], ExposedPorts={"8000/tcp": {}}),
}
