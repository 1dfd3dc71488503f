package main

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"

	_ "github.com/duckdb/duckdb-go/v2"
)

const aloneSuffix = ".duckdb"

func openAlone(records string) (*sql.DB, error) {
	return sql.Open("duckdb", records+aloneSuffix+"?autoinstall_known_extensions=false")
}

// duckDBAlone reads a file of records into a new database beside it.
func duckDBAlone(s shape, records string) error {
	db, err := openAlone(records)
	if err != nil {
		return err
	}
	_, err = db.Exec(s.aloneSQL, records)
	return errors.Join(err, db.Close())
}

// check refuses a comparison in which Cupel made another table than DuckDB alone.
func (b *bench) check(records string) error {
	db, err := openAlone(records)
	if err != nil {
		return err
	}
	defer db.Close()
	var want string
	summary := "select " + b.shape.summary + " as summary from "
	if err := db.QueryRow(summary + b.shape.name).Scan(&want); err != nil {
		return err
	}
	got, err := b.command("show", "--output", "json", "--inline", summary+"silver."+b.shape.name).CombinedOutput()
	if err == nil && bytes.Contains(got, []byte(`"`+want+`"`)) {
		return nil
	}
	return fmt.Errorf("DuckDB alone made a table that sums up as %s, and Cupel gave: %s", want, got)
}
