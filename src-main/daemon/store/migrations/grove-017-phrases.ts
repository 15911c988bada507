export const GROVE_PHRASES = `
-- Phrases need each document's terms in another order, so the index is emptied, and filled again in the background.
-- The trigger is set aside because it would erase the documents one at a time.
DROP TRIGGER search_document_removed;
INSERT INTO search_index (search_index) VALUES ('delete-all');
DELETE FROM search_documents;
DELETE FROM search_shelves;
DELETE FROM search_queue;
UPDATE search_progress SET last_id = 0;
CREATE TRIGGER search_document_removed AFTER DELETE ON search_documents BEGIN
  INSERT INTO search_index (search_index, rowid, terms) VALUES ('delete', old.id, old.terms);
  UPDATE search_shelves SET documents = documents - 1, length = length - old.length WHERE id = old.id >> 32;
  DELETE FROM search_shelves WHERE id = old.id >> 32 AND documents = 0;
END;

CREATE INDEX search_documents_by_session ON search_documents (session_id, length, source) WHERE source != 'activity';

-- A view of the index's terms in order. It stores nothing.
CREATE VIRTUAL TABLE search_terms USING fts5vocab (search_index, instance);
`;
