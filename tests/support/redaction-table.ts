// Made-up secrets and ordinary code, as developers meet them. Tokens are put together at run time, so that no
// scanner takes this file for a leak.

const random = (length: number): string => 'q7Zp3Kx9Vb2Nw8Rt'.repeat(16).slice(0, length);
const hex = (length: number): string => '3f9a6c1e8b47d205'.repeat(8).slice(0, length);
const lines = (text: string): string[] =>
  text
    .trim()
    .split('\n')
    .map((line) => line.replaceAll('⏎', '\n').replaceAll('§', '$'));

const TOKENS = [
  ...['ghp_', 'npm_', 'glpat-', 'shpat_', 'vcp_', 'sk_live_', 'whsec_', 'AIza', 'GOCSPX-'].map((p) => p + random(36)),
  ...['pplx-', 'lin_api_', 'figd_', 'glc_', 'sk-proj-', 'fw_', 'nvapi-', 'pscale_pw_'].map((p) => p + random(48)),
  ...['xai-', 'github_pat_', 'sk-ant-api03-', 'hvs.', 'ATATT3', 'sntrys_'].map((p) => p + random(82)),
  ...['sbp_', 'pul-', 'rubygems_'].map((prefix) => prefix + hex(48)),
  `r8_${random(37)}`,
  `hypha-key1-${random(72)}`,
  `gsk_${random(52)}`,
  `dapi${hex(32)}`,
  `dp.st.prd.${random(43)}`,
  `PMAK-${hex(24)}-${hex(34)}`,
  `ASIA${random(16).toUpperCase()}`,
  `AGE-SECRET-${'KEY'}-1${random(58).toUpperCase()}`,
  `eyJ${random(30)}.eyJ${random(60)}.${random(43)}`,
  `7012345678:AA${random(33)}`,
];

/** The secret is between « and ». */
export const SECRETS: string[] = [
  ...TOKENS.map((token) => `the key is «${token}», I think`),
  ...lines(`
docker login -u ann -p «Plum42tree» registry.example.test
podman login -p '«plum tree»' quay.example.test
az login -u ann@example.test -p «Plum42tree»
oc login https://api.example.test -u ann -p «Plum42tree»
redis-cli -h cache -a «Plum42tree» ping
mariadb -u root -p«Plum42tree» shop
mysqldump -uroot -p'«Plum42tree»' shop
mongosh -u ann -p «Plum42tree»
mongodump --password «Plum42tree»
sqlcmd -S db -U sa -P «Plum42tree»
mosquitto_sub -u ann -P «Plum42tree» -t news
ldapsearch -x -D cn=admin -w «Plum42tree»
sshpass -p «Plum42tree» ssh -p 22 host
unzip -P «Plum42tree» files.zip
htpasswd -bc .htpasswd ann «Plum42tree»
keytool -list -keystore a.jks -storepass «Plum42tree»
openssl pkcs12 -export -passout pass:«Plum42tree»
smbclient //nas/share -U ann%«Plum42tree»
curl -u ann:«Plum42tree» https://example.test
echo «Plum42tree» | docker login --password-stdin -u ann
echo "«Plum42tree»" | sudo -S apt update
echo 'ann:«Plum42tree»' | chpasswd
aws configure set aws_secret_access_key «${random(40)}»
npm config set //registry.example.test/:_authToken «${hex(32)}»
gh secret set DEPLOY --body "«Plum42tree»"
kubectl create secret generic db --from-literal=password=«Plum42tree»
setx API_KEY "«${hex(32)}»"
$env:DB_PASSWORD = "«Plum42tree»"
ConvertTo-SecureString "«Plum42tree»" -AsPlainText -Force
PGPASSWORD=«Plum42tree» psql shop
psql -c "CREATE USER ann WITH PASSWORD '«Plum42tree»'"
CREATE USER 'ann'@'%' IDENTIFIED BY '«Plum42tree»';
alter role ann with encrypted password '«plum tree»';
machine git.example.test login ann password «Plum42tree»
machine api.example.test⏎  login ann⏎  password «plumtree»⏎
db.example.test:5432:shop:ann:«Plum42tree»
# pgpass⏎*:*:*:postgres:«plumtree»⏎
requirepass «Plum42tree»
user:⏎  client-key-data: «${random(120)}==»
data:⏎  tls.key: «${random(120)}»
password: |⏎  «Plum42tree»⏎port: 5432
db:⏎  client_secret: >-⏎    «plum⏎    tree»⏎  host: db
passphrase: «correct horse battery staple»
GPG_PASSPHRASE=«correct horse battery staple»⏎PORT=80
db:⏎  password: «purple monkey dish washer»⏎
ssh-keygen -t ed25519 -N "«correct horse battery»"
MNEMONIC="«apple brick cloud dance eagle frost grape house ivory joker knife lemon»"
define('DB_PASSWORD', '«Plum42tree»');
define( 'AUTH_SALT', '«${random(40)}»' );
os.environ.setdefault("SECRET_KEY", "«${random(30)}»")
props.setProperty("db.password", "«Plum42tree»");
ENV DB_PASSWORD «Plum42tree»
ENV API_TOKEN=«${hex(24)}»
<add key="ApiKey" value="«${hex(32)}»" />
<password>«Plum42tree»</password>
spring.datasource.password=«Plum42tree»
storePassword "«Plum42tree»"
{"auths": {"ghcr.io": {"auth": "«YW5uOlBsdW00Mg==»"}}}
{"Jwt:Secret": "«${random(32)}»"}
client_secret = "«${random(32)}»"
requests.get(url, auth=("ann", "«Plum42tree»"))
PrivateKey = «${random(43)}=»
postgres://ann:«Plum/42tree»@db:5432/shop
amqp://ann:«Plum42tree»@mq
git clone https://«${hex(40)}»@git.example.test/shop.git
https://shop.blob.core.windows.net/a?sv=2022-11-02&sig=«${random(40)}%3D»&sp=r
https://s3.example.test/a?X-Amz-Signature=«${hex(64)}»
AccountName=shop;AccountKey=«${random(86)}==»;
https://discord.com/api/webhooks/112233445566778899/«${random(68)}»
https://api.telegram.org/bot«7012345678:AA${random(33)}»/getMe
Authorization: Bearer «${random(40)}»
Set-Cookie: «sid=${hex(32)}»
The admin password is «Plum42tree» for now
`),
];

export const ORDINARY: string[] = lines(`
"jsonwebtoken": "^9.0.2",
"next-auth": "5.0.0-beta.25",
"@octokit/auth-token": "~4.0.0",
"js-cookie": ">=3.0.0 <4"
"@shop/auth": "workspace:*"
"csrf-token": "latest"
"test:auth": "vitest run tests/auth",
"e2e:auth": "playwright test login",
"generate-token": "node scripts/token.js",
jsonwebtoken: 9.0.2
google-auth==2.29.0
django-auth = "4.1"
feature/auth: ${hex(40)}
origin/fix-token: ${hex(7)} Mend the refresh
ok  	example.test/shop/auth	0.412s
src/auth:12 files changed
feat(auth): add a login page
headers["Authorization"] = "Bearer #{token}"
Authorization: Bearer #{token}
"Authorization": f"Bearer {token}"
.header("Authorization", "Bearer $token")
req.Header.Set("Authorization", "Bearer "+token)
"Authorization": "Bearer \\(token)"
password: <%= ENV["DB_PASSWORD"] %>
password: "{{ vault_password }}"
token: §{{ secrets.GITHUB_TOKEN }}
if apiKey == "" { return }
const url = base + "api_key=" + key
MAX_TOKENS=4096
export API_TOKEN=$(pass show shop)
Set it to <SHOP_TOKEN> or sk-ant-...
password: z.string().min(8)
The token: expired yesterday, see the log
fn sign(k: &PKey<Private>) -> Vec<u8> {
let key = Rsa::<Private>::generate(2048)?;
2026-03-01 10:00:07.123 shop[412:9931] connecting to <private> failed
token, err := lexer.Next()
password = getpass.getpass()
self.api_key = api_key
private readonly secret: string;
Password string \`json:"password"\`
password = models.CharField(max_length=128)
password VARCHAR(255) NOT NULL,
SELECT id, password FROM users WHERE name = 'ann';
ALTER USER ann WITH PASSWORD '§{DB_PASSWORD}';
<input type="password" name="password" value="" />
<label for="password">Password</label>
t("password", "Enter your password")
const fields = ["token", "secret", "password"];
define('DB_HOST', 'localhost');
define('DB_PASSWORD', getenv('DB_PASSWORD'));
ENV NODE_ENV production
ENV DB_PASSWORD_FILE /run/secrets/db
ARG GITHUB_TOKEN⏎RUN make
docker run -p 8080:80 nginx
docker login -u ann -p "$REGISTRY_PASSWORD"
docker login ghcr.io && docker run -p 80:80 shop
echo "$TOKEN" | docker login --password-stdin -u ann
mkdir -p src/auth
ssh -p 2222 ann@example.test
mysql -u root -p shop
docker run --name mysql -p3306:3306 mysql
docker run --name mongo -p 27017:27017 mongo
redis-cli -h cache -p 6379 ping
aws configure set region eu-west-1
git config credential.helper store
git config --global user.name "Ann Lee"
Enter your login and password to continue.
On this machine the password prompt never shows.
The password is incorrect.
The password is hashed with bcrypt.
password: must be at least eight characters
    password: The password of the user.
passphrase: optional passphrase for the key
description: |⏎  Rotates the token.⏎
secret:⏎  secretName: shop-tls
auth: true
"auth": "none"
main.go:5432:func:main:x := 1
fe80:0000:5432:abcd:ef01:2345
arn:aws:iam::123456789012:role/shop
http://localhost:3000/@vite/client
https://registry.example.test:4873/@shop/auth
https://cdn.example.test/react@18.2.0/index.js
git@github.com:ann/shop.git
https://ann@git.example.test/shop.git
postgres://§{USER}:§{PASSWORD}@db/shop
https://example.test/?sig=1&page=2
https://discord.com/api/webhooks/{id}/{token}
https://api.telegram.org/bot§{token}/getMe
import xai from 'xai-sdk-community-provider-client';
r8_register_allocation_table_for_x86
npm_package_config_registry_mirror_address_url
"integrity": "sha512-${random(86)}=="
id: 550e8400-e29b-41d4-a716-446655440000
image: shop@sha256:${hex(64)}
ssh-ed25519 AAAA${random(64)} ann@laptop
cache_key: ${hex(32)}
client-key: /home/ann/.minikube/client.key
TOKEN_URL=https://example.test/oauth/token
tokenizer = AutoTokenizer.from_pretrained("bert")
--- PASS: TestAuth (0.01s)
cannot read password: bad file descriptor
password: hashed using bcrypt
passwd:         files systemd
sig = inspect.signature(handler)
`);
