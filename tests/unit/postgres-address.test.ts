import { expect, test } from 'vitest';
import { parseAddress, splitPassword, urlFor } from '../../src-main/daemon/sync/targets/postgres/address.ts';

test.each([
  ['localhost/team', undefined],
  ['127.0.0.1:6000/team', undefined],
  ['[::1]/team', undefined],
  ['%2Frun%2Fpg/team', undefined],
  ['db.example/team', 'full'],
  ['10.0.0.5/team', 'full'],
  ['127.0.0.1.example/team', 'full'],
  ['localhost.example/team', 'full'],
  ['localhost/team?host=db.example', 'full'],
  ['localhost/team?sslrootcert=/ca.pem', 'full'],
  ['db.example/team?sslmode=require', 'full'],
  ['db.example/team?sslmode=verify-ca&sslrootcert=/ca.pem', 'signer'],
  ['db.example/team?sslmode=no-verify', 'none'],
  ['db.example/team?sslmode=disable', undefined],
])('what TLS verifies for %s is %s', (rest, verify) => {
  expect(parseAddress(`postgres://ada@${rest}`).tls?.verify).toBe(verify);
});

test.each([
  ['postgres://ada:p%40ss%2F@db.example:6000/team', 'postgres://ada@db.example:6000/team', 'p@ss/'],
  ['postgres://ada:p@ss@db.example/team', 'postgres://ada@db.example/team', 'p@ss'],
  ['postgresql://db.example/team?user=ada&password=pass', 'postgresql://db.example/team?user=ada', 'pass'],
  ['postgres://ada@db.example/team', 'postgres://ada@db.example/team', null],
])('the password is taken out of %s', (given, url, password) => {
  expect(splitPassword(given)).toEqual({ url, password });
});

test.each([
  ['ada:hunter2/x@db.example/team', 'percent-encoded'],
  ['ada:12/hunter2@db.example/team', 'percent-encoded'],
  ['ada:12?hunter2@db.example/team', 'percent-encoded'],
  ['ada:12?hunter2=x@db.example/team', 'percent-encoded'],
  ['ada:12#hunter2@db.example/team', 'percent-encoded'],
  ['ada:hunter2%@db.example/team', '%25'],
  ['/team?password=hunter2', 'names no host'],
  ['ada:hunter2@db.example:0/team', 'port'],
  ['ada:hunter2@db.example/team?sslmode=prefer', 'sslmode other than'],
  ['ada:hunter2@db.example/team?sslmode=verify-ca', 'needs sslrootcert'],
  ['ada:hunter2@db.example/team?sslrootcert=ca.pem', 'full path in sslrootcert'],
  ['ada:hunter2@db.example/team?sslmod=disable', 'sslmod'],
])('%s is refused without its password being quoted', (rest, cause) => {
  const split = () => splitPassword(`postgres://${rest}`);
  expect(split).toThrow(cause);
  expect(split).not.toThrow('hunter2');
});

test("another role's URL keeps the database and leaves out this user's certificate", () => {
  expect(urlFor('bo', 'postgres://ada@db.example?sslmode=require&sslcert=/a.pem&sslkey=/a.key')).toBe(
    'postgres://bo@db.example/ada?sslmode=require',
  );
});
