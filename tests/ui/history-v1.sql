-- A history of format 1, as `sqlite3 history.db .dump` prints it. Later releases must read it.
PRAGMA application_id = 1196910697;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE progress(since_ms, until_ms, patience_ms, retention_ms);
INSERT INTO progress VALUES(1712204881295,1712204883818,10200,7776000000);
CREATE TABLE gaps(until_ms INTEGER PRIMARY KEY, from_ms, cause);
INSERT INTO gaps VALUES(1712204882824,1712204882581,'not_running');
CREATE TABLE holders(key INTEGER PRIMARY KEY AUTOINCREMENT, user, consumer, used_ms,
                     UNIQUE(user, consumer));
INSERT INTO holders VALUES(1,'=batch','',1712204881473);
INSERT INTO holders VALUES(2,'alice','',1712204881473);
CREATE TABLE applications(key INTEGER PRIMARY KEY AUTOINCREMENT, id UNIQUE, name, holder INTEGER,
                          from_ms, until_ms);
INSERT INTO applications VALUES(1,'app-0001','etl',1,1712204881473,1712204882581);
INSERT INTO applications VALUES(2,'app-0002','notebook',2,1712204881473,1712204882581);
CREATE TABLE names(name PRIMARY KEY) WITHOUT ROWID;
INSERT INTO names VALUES('etl');
INSERT INTO names VALUES('notebook');
CREATE TABLE running(application INTEGER PRIMARY KEY, present);
CREATE TABLE resources(key INTEGER PRIMARY KEY, name);
CREATE TABLE frames(step_ms, summed, from_ms, until_ms, observed_ms, entries);
INSERT INTO frames VALUES(1,0,1712204881295,1712204881473,178,X'00001e807d808004ff7cffff03');
INSERT INTO frames VALUES(1,0,1712204881473,1712204881693,220,X'00001e807d808004ff7cffff0302021e807d808002bf3eff7f020478c03e8080010202');
INSERT INTO frames VALUES(1,0,1712204881693,1712204881880,187,X'00001e807d808004ff7cffff0302021e807d808002bf3eff7f020478c03e8080010202');
INSERT INTO frames VALUES(1,0,1712204881880,1712204882090,210,X'00001e807d808004ff7cffff0302021e807d808002bf3eff7f020478c03e8080010202');
INSERT INTO frames VALUES(1,0,1712204882090,1712204882314,224,X'00001e807d808004ff7cffff0302021e807d808002bf3eff7f020478c03e8080010202');
INSERT INTO frames VALUES(1,0,1712204882314,1712204882581,267,X'00001e807d808004ff7cffff0302021e807d808002bf3eff7f020478c03e8080010202');
INSERT INTO frames VALUES(1,0,1712204882824,1712204883031,207,X'00001e807d808004ff7cffff03');
INSERT INTO frames VALUES(1,0,1712204883031,1712204883219,188,X'00001e807d808004ff7cffff03');
INSERT INTO frames VALUES(1,0,1712204883219,1712204883424,205,X'00001e807d808004ff7cffff03');
INSERT INTO frames VALUES(1,0,1712204883424,1712204883619,195,X'00001e807d808004ff7cffff03');
INSERT INTO frames VALUES(1,0,1712204883619,1712204883818,199,X'00001e807d808004ff7cffff03');
CREATE TABLE tiers(step_ms INTEGER PRIMARY KEY, removed_until_ms);
CREATE TABLE waits(key INTEGER PRIMARY KEY, application INTEGER, holder INTEGER, from_ms, until_ms,
                   resumed_ms, waited_ms, short, held, share, wanted, cause, behind, sentence);
INSERT INTO waits VALUES(1,2,2,1712204881473,1712204882581,NULL,1108,1,0,2,2,'fixed_donor','1','etl (user =batch, id app-0001) gives nothing back: it has no agent');
INSERT INTO waits VALUES(2,1,1,1712204882581,1712204882581,NULL,0,0,3,2,4,'above_its_share','','it holds more than its share');
INSERT INTO waits VALUES(3,2,2,1712204882581,1712204882581,NULL,0,1,1,2,2,'reclaim_is_due','1','it is due 1 more, from etl (user =batch, id app-0001)');
CREATE TABLE controls(kind, target, set_by, from_ms, until_ms, expires_ms, reason,
                      PRIMARY KEY(from_ms, kind, target));
CREATE TABLE reclaims(started_ms, donor INTEGER, number, beneficiary INTEGER, donor_holder INTEGER,
                      beneficiary_holder INTEGER, state, out_of_sight, lost_bytes, killed_tasks,
                      moved_bytes, parked_bytes, elapsed_ms, executor, host, reason, outcome,
                      PRIMARY KEY(started_ms, donor, number)) WITHOUT ROWID;
INSERT INTO reclaims VALUES(1712204882374,1,1,2,1,2,'done',0,3221225472,0,0,0,0,'3','127.0.0.1','fair_share','3 GiB lost');
CREATE TABLE reclaim_totals(total, done, unknown, lost_bytes, killed_tasks);
INSERT INTO reclaim_totals VALUES(1,1,0,3221225472,0);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('holders',2);
INSERT INTO sqlite_sequence VALUES('applications',2);
CREATE INDEX applications_by_holder ON applications(holder);
CREATE INDEX applications_by_name ON applications(name, from_ms, until_ms);
CREATE INDEX frames_by_time ON frames(step_ms, summed, from_ms);
CREATE INDEX waits_by_application ON waits(application);
CREATE INDEX waits_by_holder ON waits(holder, from_ms, until_ms);
CREATE INDEX waits_going_on ON waits(resumed_ms) WHERE resumed_ms NOT NULL;
CREATE INDEX reclaims_by_donor ON reclaims(donor);
CREATE INDEX reclaims_by_beneficiary ON reclaims(beneficiary);
CREATE INDEX reclaims_by_donor_holder
  ON reclaims(donor_holder, started_ms, state, out_of_sight, lost_bytes, killed_tasks);
CREATE INDEX reclaims_by_beneficiary_holder
  ON reclaims(beneficiary_holder, started_ms, state, out_of_sight, lost_bytes, killed_tasks);
CREATE INDEX reclaims_under_way ON reclaims(started_ms)
  WHERE state IN ('waiting', 'saving') AND NOT out_of_sight;
CREATE TRIGGER reclaim_added AFTER INSERT ON reclaims BEGIN UPDATE reclaim_totals SET total = total + 1, done = done + (new.state = 'done'), unknown = unknown + new.out_of_sight, lost_bytes = lost_bytes + new.lost_bytes, killed_tasks = killed_tasks + new.killed_tasks; END;
CREATE TRIGGER reclaim_changed AFTER UPDATE ON reclaims BEGIN UPDATE reclaim_totals SET total = total - 1, done = done - (old.state = 'done'), unknown = unknown - old.out_of_sight, lost_bytes = lost_bytes - old.lost_bytes, killed_tasks = killed_tasks - old.killed_tasks; UPDATE reclaim_totals SET total = total + 1, done = done + (new.state = 'done'), unknown = unknown + new.out_of_sight, lost_bytes = lost_bytes + new.lost_bytes, killed_tasks = killed_tasks + new.killed_tasks; END;
CREATE TRIGGER reclaim_removed AFTER DELETE ON reclaims BEGIN UPDATE reclaim_totals SET total = total - 1, done = done - (old.state = 'done'), unknown = unknown - old.out_of_sight, lost_bytes = lost_bytes - old.lost_bytes, killed_tasks = killed_tasks - old.killed_tasks; END;
CREATE TRIGGER application_added AFTER INSERT ON applications BEGIN INSERT INTO names SELECT new.name WHERE NOT EXISTS (SELECT 1 FROM names WHERE name = new.name); END;
CREATE TRIGGER application_renamed AFTER UPDATE OF name ON applications BEGIN DELETE FROM names WHERE name = old.name AND NOT EXISTS (SELECT 1 FROM applications WHERE name = old.name); INSERT INTO names SELECT new.name WHERE NOT EXISTS (SELECT 1 FROM names WHERE name = new.name); END;
CREATE TRIGGER application_removed AFTER DELETE ON applications BEGIN DELETE FROM names WHERE name = old.name AND NOT EXISTS (SELECT 1 FROM applications WHERE name = old.name); END;
COMMIT;
